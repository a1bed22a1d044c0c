using System;
using System.Net;
using Planes;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>A relay on a real socket, and on virtual time.</summary>
    internal sealed class LoopbackRelay : IDisposable
    {
        private readonly UdpHostTransport _socket = new(new IPEndPoint(IPAddress.Loopback, 0));

        public Relay Relay { get; } = new(Dogfight.Room(), new RelayConfig(), Seed(0));

        public Instant Now { get; private set; } = Ms(1000);

        public string Address => _socket.LocalEndPoint.ToString();

        /// <summary>Lets one drawn frame pass.</summary>
        public void Update()
        {
            Now += TimeSpan.FromMilliseconds(16);
            Relay.Update(Now, _socket);
        }

        public void RunUntil(Action client, Func<bool> condition)
        {
            for (var turn = 0; !condition(); turn++)
            {
                True(turn < 20_000);
                Update();
                client();
            }
        }

        public void Dispose()
        {
            Relay.Dispose();
            _socket.Dispose();
        }
    }
}
