#nullable enable
using System;
using System.Text;
using Tickwire.Pomelo;

namespace Tickwire
{
    /// <summary>
    /// Packets over the TCP port of <c>tickwire relay</c>. It never blocks. A connection that fails or breaks is made
    /// again, so a session rides out a moment offline.
    /// </summary>
    public abstract class StreamTransport : IClientTransport
    {
        private const string PacketUp = "relay.sync.packet";

        private static readonly byte[] PacketDown = Encoding.ASCII.GetBytes("onPacket");

        // Short enough that a dead connection is replaced within a room's usual timeout.
        private static readonly TimeSpan Timeout = TimeSpan.FromSeconds(5);

        private readonly StreamAddress _first;
        private RelayConnection _relay;
        private string? _node;

        // The latest packet to wait for the connection. It spares a session's handshake the wait for its next try.
        private readonly byte[] _held = new byte[UdpSocket.BufferBytes];
        private int _heldLength;

        private protected StreamTransport(StreamAddress address) => (_first, _relay) = (address, Open(address));

        /// <summary>Whether packets can go now. Until then, all but the latest are dropped.</summary>
        public bool IsConnected => _relay.IsConnected;

        /// <summary>Why it is not connected, such as an untrusted certificate; null if nothing failed.</summary>
        public string? LastError => _relay.LastError;

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> packet)
        {
            UdpSocket.Stage(packet, _held);
            _heldLength = IsConnected ? 0 : packet.Length;
            _relay.Notify(PacketUp, packet);
        }

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> packet)
        {
            for (var turn = 0; turn < Packets.MaxPerUpdate && _relay.TryPollEvent(out var news); turn++)
            {
                if (news.Kind == PomeloEventKind.Connected && _heldLength > 0)
                {
                    Send(_held.AsSpan(0, _heldLength));
                }
                else if (news.Kind == PomeloEventKind.Push && news.Route.SequenceEqual(PacketDown))
                {
                    packet = news.Body;
                    return true;
                }
            }
            packet = default;
            return false;
        }

        /// <inheritdoc/>
        public void Follow(string? node)
        {
            if (node != _node)
            {
                _relay.Dispose();
                (_node, _heldLength, _relay) = (node, 0, Open((node is null ? null : _first.At(node)) ?? _first));
                // This dials.
                _relay.TryPollEvent(out _);
            }
        }

        /// <inheritdoc/>
        public void Wait(TimeSpan timeout)
        {
            Platform.RequireSleep();
            _relay.Wait(timeout);
        }

        /// <summary>Closes the connection, after up to 100 ms for what is still to be sent.</summary>
        public void Dispose()
        {
            _relay.Dispose();
            GC.SuppressFinalize(this);
        }

        private static RelayConnection Open(StreamAddress address) => new(address, UdpSocket.BufferBytes, Timeout);
    }

    /// <summary>A WebSocket to a relay. It is the one transport that a WebGL build has.</summary>
    public sealed class WebSocketTransport : StreamTransport
    {
        /// <summary>
        /// Connects to "ws://HOST[:PORT][/PATH]", or with "wss://" over TLS, whose certificate the system checks.
        /// </summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        public WebSocketTransport(string address) : base(StreamAddress.Scheme(address) is "ws" or "wss"
            ? StreamAddress.Parse(address)
            : throw new FormatException($"\"{address}\" starts with neither ws:// nor wss://."))
        { }
    }

    /// <summary>Bare TCP to a relay, for a network that blocks UDP.</summary>
    public sealed class TcpTransport : StreamTransport
    {
        /// <summary>Connects to "HOST:PORT" or "tcp://HOST:PORT".</summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        public TcpTransport(string address) : base(StreamAddress.Scheme(address) is "" or "tcp"
            ? StreamAddress.Parse(address)
            : throw new FormatException($"\"{address}\" is not HOST:PORT or tcp://HOST:PORT."))
        { }
    }
}
