#nullable enable
using System;
using Tickwire.FrameSync;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// A dedicated relay inside Unity: it updates a <see cref="FrameSync.Relay"/> on every frame, and tells the players
    /// when it is disabled. Its room ends with it, so a player hosts with <see cref="SessionRunner.Host"/>.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class RelayRunner : MonoBehaviour
    {
        private IHostTransport? _transport;

        /// <summary>Raised for each of the relay's events.</summary>
        public event Action<RelayEvent>? EventReceived;

        /// <summary>The relay, from <see cref="Run"/> until <see cref="ShutDown"/>.</summary>
        public Relay? Relay { get; private set; }

        /// <summary>Unless 0, <see cref="Listen"/> takes this for <see cref="RoomConfig.TickRate"/>.</summary>
        [field: SerializeField]
        public double TickRate { get; set; }

        /// <summary>If set, <see cref="Listen"/> turns <see cref="RoomConfig.WaitForLate"/> on.</summary>
        [field: SerializeField]
        public bool WaitForLate { get; set; }

        /// <summary>Gives the time. The default runs on whatever the time scale is.</summary>
        public Func<Instant> Clock { get; set; } = () => Instant.Now;

        /// <summary>
        /// Hosts on UDP at "HOST:PORT", such as "0.0.0.0:7777", in place of an earlier room. It gives the address that
        /// the host's own player connects to.
        /// </summary>
        public string Listen(string address, RoomConfig room) => Listen(address, room, new RelayConfig());

        /// <summary>The same, with settings such as a key.</summary>
        public string Listen(string address, RoomConfig room, RelayConfig config)
        {
            var relay = new Relay(SessionRunner.Override(room, TickRate, WaitForLate), config);
            try
            {
                // The earlier room may hold the port.
                ShutDown();
                var socket = new UdpHostTransport(address);
                Run(relay, socket);
                return socket.OwnEndPoint.ToString();
            }
            catch
            {
                relay.Dispose();
                throw;
            }
        }

        /// <summary>Runs a relay over any transport, in place of an earlier one. The runner disposes of both.</summary>
        public void Run(Relay relay, IHostTransport transport)
        {
            _ = relay ?? throw new ArgumentNullException(nameof(relay));
            _ = transport ?? throw new ArgumentNullException(nameof(transport));
            ShutDown();
            (Relay, _transport) = (relay, transport);
            // A host that stops when its window loses the focus would stop everyone.
            Application.runInBackground = true;
        }

        /// <summary>Tells every client that the room is closing, once, and lets the relay go.</summary>
        public void ShutDown()
        {
            using var relay = Relay;
            using var owned = _transport as IDisposable;
            var transport = _transport;
            (Relay, _transport) = (null, null);
            if (relay is { IsDisposed: false } && transport is not null)
            {
                relay.ShutDown();
                relay.Update(Clock(), transport);
            }
        }

        private void Update()
        {
            if (Relay is not { IsDisposed: false } relay || _transport is not { } transport)
            {
                return;
            }
            var now = Clock();
            // Connect tokens expire by the date, which may be set while the game runs.
            relay.SetUnixTime(now, DateTimeOffset.UtcNow);
            relay.Update(now, transport);
            // Any handler may shut it down.
            while (!relay.IsDisposed && relay.TryPollEvent(out var news))
            {
                EventReceived?.Invoke(news);
            }
        }

        // Unity calls this before the object is destroyed, and before scripts are reloaded.
        private void OnDisable() => ShutDown();

        // One that was never enabled gets only this.
        private void OnDestroy() => ShutDown();
    }
}
