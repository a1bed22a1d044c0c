#nullable enable
using System;
using System.Net;
using System.Net.Sockets;
using static Tickwire.Native.Interop;

namespace Tickwire
{
    /// <summary>
    /// A client's UDP socket. It starts no thread and allocates nothing once it is open. A network error only loses a
    /// packet, and a socket that the system has broken is replaced, so a session rides out a moment offline.
    /// </summary>
    /// <remarks>
    /// It receives only from its host until a method of <see cref="IDirectTransport"/> is first called. That replaces
    /// the socket with one that receives from other players too.
    /// </remarks>
    public sealed class UdpTransport : IDirectTransport, IClientTransport
    {
        // Mono's span overloads copy into a new array on every call.
        private readonly byte[] _outgoing = new byte[UdpSocket.BufferBytes];
        private readonly byte[] _incoming = new byte[UdpSocket.BufferBytes];
        private string? _node;

        /// <summary>Opens a socket that receives only from this host.</summary>
        /// <exception cref="SocketException">There is no route to it.</exception>
        public UdpTransport(IPEndPoint host) => Socket = new UdpSocket(NotNull(host, nameof(host)), isHost: false);

        /// <summary>
        /// The same for "HOST:PORT" or "[IPV6]:PORT". Looking up a name blocks. If the route to the host is lost, the
        /// name is looked up again in the background.
        /// </summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        /// <exception cref="SocketException">The name is unknown, or there is no route to it.</exception>
        public UdpTransport(string address) => Socket = HostAndPort.OpenUdp(address, isHost: false);

        /// <summary>This end's address. It changes when the socket is replaced.</summary>
        public IPEndPoint LocalEndPoint => Socket.LocalEndPoint;

        /// <summary>The latest error since a packet arrived. It may explain why a host does not answer.</summary>
        public SocketError LastError => Socket.LastError;

        internal UdpSocket Socket { get; }

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> packet)
        {
            UdpSocket.Stage(packet, _outgoing);
            if (Socket.Current is { } socket)
            {
                SocketError error;
                if (Socket.IsConnected)
                {
                    socket.Send(_outgoing, 0, packet.Length, SocketFlags.None, out error);
                }
                else
                {
                    error = Socket.SendTo(_outgoing, packet.Length, Socket.Host);
                }
                Socket.Note(error);
            }
        }

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> packet, PeerAddress peer)
        {
            UdpSocket.Stage(packet, _outgoing);
            Socket.Unconnect();
            // A player who cannot be reached says nothing about this socket, so the error is not noted.
            _ = peer.Link is null ? Socket.SendTo(_outgoing, packet.Length, peer) : default;
        }

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress? peer)
        {
            Socket.Unconnect();
            var found = Socket.TryReceiveFrom(_incoming, out packet, out var from);
            peer = found && from != Socket.Host ? from : default(PeerAddress?);
            if (found && peer is null)
            {
                Socket.LastError = SocketError.Success;
            }
            return found;
        }

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> packet)
        {
            for (var attempt = 0; attempt < Packets.MaxPerUpdate && Socket.Current is { } socket; attempt++)
            {
                if (!Socket.IsConnected)
                {
                    var found = TryReceive(out packet, out var peer);
                    if (peer is null)
                    {
                        return found;
                    }
                    continue;
                }
                var length = socket.Receive(_incoming, 0, _incoming.Length, SocketFlags.None, out var error);
                if (error == SocketError.Success)
                {
                    Socket.LastError = error;
                    packet = _incoming.AsSpan(0, length);
                    return true;
                }
                if (!Socket.Note(error))
                {
                    break;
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
                _node = node;
                Socket.Redirect(node is null ? null : HostAndPort.ParseEndPoint(node));
            }
        }

        /// <inheritdoc/>
        public void Wait(TimeSpan timeout) => Socket.Wait(timeout);

        /// <summary>Closes the socket.</summary>
        public void Dispose() => Socket.Dispose();
    }
}
