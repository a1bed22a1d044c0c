#nullable enable
using System;
using System.Net;
using System.Net.Sockets;
using static Tickwire.Native.Interop;

namespace Tickwire
{
    /// <summary>
    /// The UDP socket of a node, a relay or an action server. It starts no thread. A network error only loses a packet,
    /// and a socket that the system has broken is replaced on the same port.
    /// </summary>
    public sealed class UdpHostTransport : IHostTransport, IDisposable
    {
        private readonly byte[] _outgoing = new byte[UdpSocket.BufferBytes];
        private readonly byte[] _incoming = new byte[UdpSocket.BufferBytes];

        // The host that was joined, and a socket that follows its name onto a network where its address leads nowhere.
        private (PeerAddress Address, UdpTransport Detour)? _host;
        private bool _isOnDetour;

        /// <summary>
        /// Listens at an address. Port 0 takes a free one. <see cref="IPAddress.Any"/> lets other machines in, and
        /// <see cref="IPAddress.IPv6Any"/> does so over IPv6 too.
        /// </summary>
        /// <exception cref="SocketException">The port is taken, or the address is not this machine's.</exception>
        public UdpHostTransport(IPEndPoint local) : this(new UdpSocket(NotNull(local, nameof(local)), isHost: true)) { }

        /// <summary>The same for "HOST:PORT" or "[IPV6]:PORT", such as "0.0.0.0:7777".</summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        /// <exception cref="SocketException">The port is taken, or the address is not this machine's.</exception>
        public UdpHostTransport(string address) : this(HostAndPort.OpenUdp(address, isHost: true)) { }

        private UdpHostTransport(UdpSocket socket) => Socket = socket;

        /// <summary>Where it listens.</summary>
        public IPEndPoint LocalEndPoint => Socket.LocalEndPoint;

        /// <summary>Where a client on this machine reaches it, such as the host's own player.</summary>
        public IPEndPoint OwnEndPoint =>
            LocalEndPoint.Address.Equals(IPAddress.Any) || LocalEndPoint.Address.Equals(IPAddress.IPv6Any)
                ? new IPEndPoint(IPAddress.Loopback, LocalEndPoint.Port)
                : LocalEndPoint;

        /// <summary>The latest error, each of which lost a packet at most.</summary>
        public SocketError LastError => Socket.LastError;

        internal UdpSocket Socket { get; }

        /// <summary>
        /// A free port for a <see cref="FrameSync.Node"/> that joins the <paramref name="host"/> at "HOST:PORT". The
        /// other players must reach it, so it listens on every interface, unless the host is on loopback. Looking up a
        /// name blocks.
        /// </summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        /// <exception cref="SocketException">The name is unknown, or there is no route to it.</exception>
        public static UdpHostTransport ToJoin(string address, out PeerAddress host)
        {
            var detour = new UdpTransport(address);
            var local = detour.LocalEndPoint.Address;
            var any = local.AddressFamily == AddressFamily.InterNetwork ? IPAddress.Any : IPAddress.IPv6Any;
            host = PeerAddress.FromEndPoint((IPEndPoint)detour.Socket.Current!.RemoteEndPoint);
            return new UdpHostTransport(new IPEndPoint(IPAddress.IsLoopback(local) ? local : any, 0))
            {
                _host = (host, detour),
            };
        }

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> packet, PeerAddress peer)
        {
            UdpSocket.Stage(packet, _outgoing);
            var error = Socket.SendTo(_outgoing, packet.Length, peer);
            Socket.Note(error);
            if (_host is var (address, detour) && peer == address && (_isOnDetour = UdpSocket.IsNoRoute(error)))
            {
                detour.Send(packet);
            }
        }

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress peer)
        {
            if (_isOnDetour && _host is var (address, detour) && detour.TryReceive(out packet))
            {
                peer = address;
                return true;
            }
            return Socket.TryReceiveFrom(_incoming, out packet, out peer);
        }

        /// <summary>Sleeps until a packet comes, or for <paramref name="timeout"/> at most.</summary>
        public void Wait(TimeSpan timeout) => (_isOnDetour ? _host!.Value.Detour.Socket : Socket).Wait(timeout);

        /// <summary>Closes the socket.</summary>
        public void Dispose()
        {
            Socket.Dispose();
            _host?.Detour.Dispose();
        }
    }
}
