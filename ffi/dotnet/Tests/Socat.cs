using System;
using System.Diagnostics;
using System.Globalization;

namespace Tickwire.Tests
{
    /// <summary>A proxy on loopback for one TCP connection. With a certificate's name, it ends TLS.</summary>
    internal sealed class Socat : IDisposable
    {
        private readonly Process _process;

        public Socat(string target, int port = 0, string? certificate = null)
        {
            var listen = certificate is null
                ? $"TCP4-LISTEN:{port}"
                : $"OPENSSL-LISTEN:{port},pf=ip4,cert={certificate}.pem,key={certificate}.key,verify=0";
            var arguments = $"-d -d {listen},bind=127.0.0.1,reuseaddr TCP:{target}";
            _process = Process.Start(new ProcessStartInfo("socat", arguments)
            {
                UseShellExecute = false,
                RedirectStandardError = true,
            });
            string line;
            do
            {
                line = _process.StandardError.ReadLine() ?? throw new InvalidOperationException("socat has ended");
            }
            while (!line.Contains("listening on", StringComparison.Ordinal));
            Port = int.Parse(line[(line.LastIndexOf(':') + 1)..], CultureInfo.InvariantCulture);
        }

        public int Port { get; }

        public void Dispose()
        {
            try
            {
                _process.Kill();
            }
            catch (InvalidOperationException)
            {
                // It ends with its connection.
            }
            _process.WaitForExit();
            _process.Dispose();
        }
    }
}
