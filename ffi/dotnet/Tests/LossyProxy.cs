using System;
using System.Collections.Generic;

namespace Tickwire.Tests
{
    /// <summary>
    /// Passes UDP on over loopback, 50 ms late by the clock that it is given and with 5% lost each way.
    /// </summary>
    internal sealed class LossyProxy : IDisposable
    {
        private readonly UdpHostTransport _front = new("127.0.0.1:0");
        private readonly Dictionary<PeerAddress, UdpTransport> _backs = new();
        private readonly Queue<(Instant Due, Action Send)> _delayed = new();
        private readonly string _server;
        private Rng _rng = new(1);

        public LossyProxy(string server) => _server = server;

        public string Address => _front.OwnEndPoint.ToString();

        public int Lost { get; private set; }

        public void Update(Instant now)
        {
            while (_front.TryReceive(out var packet, out var client))
            {
                var back = _backs.TryGetValue(client, out var known) ? known : _backs[client] = new(_server);
                Delay(now, packet.ToArray(), bytes => back.Send(bytes));
            }
            foreach (var (client, back) in _backs)
            {
                while (back.TryReceive(out var packet))
                {
                    Delay(now, packet.ToArray(), bytes => _front.Send(bytes, client));
                }
            }
            while (_delayed.TryPeek(out var next) && next.Due <= now)
            {
                _delayed.Dequeue().Send();
            }
        }

        public void Dispose()
        {
            _front.Dispose();
            foreach (var back in _backs.Values)
            {
                back.Dispose();
            }
        }

        private void Delay(Instant now, byte[] packet, Action<byte[]> send)
        {
            if (_rng.Next(20) == 0)
            {
                Lost++;
                return;
            }
            _delayed.Enqueue((now + TimeSpan.FromMilliseconds(50), () => send(packet)));
        }
    }
}
