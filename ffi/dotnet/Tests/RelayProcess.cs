using System;
using System.Diagnostics;
using System.Text.RegularExpressions;

namespace Tickwire.Tests
{
    /// <summary><c>tickwire relay</c>, on free ports of loopback.</summary>
    internal sealed class RelayProcess : IDisposable
    {
        private readonly Process _process;

        public RelayProcess(string flags = "")
        {
            var command = Environment.GetEnvironmentVariable("TICKWIRE_COMMAND")
                ?? throw new InvalidOperationException("Set TICKWIRE_COMMAND to the tickwire program.");
            var arguments = $"relay --json --udp 127.0.0.1:0 --tcp 127.0.0.1:0 {flags}";
            _process = Process.Start(new ProcessStartInfo(command, arguments)
            {
                UseShellExecute = false,
                RedirectStandardOutput = true,
            });
            var listening = _process.StandardOutput.ReadLine();
            string Field(string name) => Regex.Match(listening, $"\"{name}\":\"(.*?)\"").Groups[1].Value;
            (Udp, Tcp) = (Field("udp"), Field("tcp"));
        }

        public string Udp { get; }

        public string Tcp { get; }

        public void Kill()
        {
            if (!_process.HasExited)
            {
                _process.Kill();
            }
            _process.WaitForExit();
        }

        public void Dispose()
        {
            Kill();
            _process.Dispose();
        }
    }
}
