using System;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;

namespace Tickwire.Tests
{
    /// <summary>An etcd of one member, on free ports of loopback.</summary>
    internal sealed class EtcdProcess : IDisposable
    {
        private readonly Child _scratch = new();
        private readonly Process _process;

        public EtcdProcess()
        {
            var peer = FreeUrl();
            var arguments = $"--data-dir {_scratch.Folder}/data --initial-cluster default={peer} "
                + $"--listen-client-urls {Url} --advertise-client-urls {Url} "
                + $"--listen-peer-urls {peer} --initial-advertise-peer-urls {peer}";
            _process = Process.Start(new ProcessStartInfo("etcd", arguments)
            {
                UseShellExecute = false,
                RedirectStandardError = true,
            });
            string line;
            do
            {
                line = _process.StandardError.ReadLine() ?? throw new InvalidOperationException("etcd has ended");
            }
            while (!line.Contains("ready to serve client requests", StringComparison.Ordinal));
            _process.StandardError.ReadToEndAsync();
        }

        public string Url { get; } = FreeUrl();

        public void Dispose()
        {
            _process.Kill();
            _process.WaitForExit();
            _process.Dispose();
            _scratch.Dispose();
        }

        private static string FreeUrl()
        {
            using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            return $"http://{socket.LocalEndPoint}";
        }
    }
}
