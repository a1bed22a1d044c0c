#nullable enable
using System;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Tickwire
{
    /// <summary>A socket that never blocks, and is replaced when the system has broken it.</summary>
    internal sealed class UdpSocket : IDisposable
    {
        /// <summary>More than any packet, so that one that is too long is seen to be.</summary>
        public const int BufferBytes = 2048;

        // What every client sends between two drawn frames has to fit. Windows gives 64 KiB by default.
        private const int HostQueueBytes = 1 << 20;
        private const int SioUdpConnReset = unchecked((int)0x9800000C);

        private static readonly TimeSpan RetryWait = TimeSpan.FromMilliseconds(250);

        private readonly bool _isHost;
        private IPEndPoint _target;

        // The target that a client began with, while it is redirected.
        private IPEndPoint? _first;
        private ReusedEndPoint _peer;
        private Socket? _socket;
        private Instant _nextRetry;
        private bool _isDisposed;

        /// <summary>A host binds to <paramref name="target"/>, and a client connects to it.</summary>
        public UdpSocket(IPEndPoint target, bool isHost)
        {
            Platform.RequireSockets();
            (_target, _isHost, IsConnected) = (target, isHost, !isHost);
            LocalEndPoint = Open();
            // A host comes back on the port that it was given.
            _target = isHost ? LocalEndPoint : target;
            _peer = new ReusedEndPoint(LocalEndPoint);
        }

        /// <summary>Where a client's target came from, unless it was given as a number.</summary>
        public HostName? Name { get; set; }

        /// <summary>Whether it hears only its target.</summary>
        public bool IsConnected { get; private set; }

        /// <summary>A client's host.</summary>
        public PeerAddress Host { get; private set; }

        public IPEndPoint LocalEndPoint { get; private set; }

        public SocketError LastError { get; set; }

        /// <summary>Null while there is none to be had, as when a phone is offline.</summary>
        public Socket? Current => _isDisposed ? throw new ObjectDisposedException("socket") : _socket ?? Reopen();

        /// <summary>From now on a client hears anyone, on a new port.</summary>
        public void Unconnect()
        {
            if (IsConnected)
            {
                _socket?.Dispose();
                (_socket, IsConnected, _nextRetry) = (null, false, default);
            }
        }

        /// <summary>Gives a client another target, or with null, its first again.</summary>
        public void Redirect(IPEndPoint? node)
        {
            var (before, first) = (_target, _first ?? _target);
            (_target, _first) = (node ?? first, node is null ? null : first);
            Host = PeerAddress.FromEndPoint(_target);
            // The other players know the port of a socket that hears them.
            if (IsConnected || before.AddressFamily != _target.AddressFamily
                || IPAddress.IsLoopback(before.Address) != IPAddress.IsLoopback(_target.Address))
            {
                _socket?.Dispose();
                (_socket, _nextRetry) = (null, default);
            }
        }

        public SocketError SendTo(byte[] packet, int length, PeerAddress peer)
        {
            try
            {
                if (Current is { } socket)
                {
                    _peer.Send(socket, packet, length, peer);
                }
                return SocketError.Success;
            }
            catch (SocketException error)
            {
                return error.SocketErrorCode;
            }
        }

        public bool TryReceiveFrom(byte[] buffer, out ReadOnlySpan<byte> packet, out PeerAddress peer)
        {
            for (var attempt = 0; attempt < Packets.MaxPerUpdate && Current is { } socket; attempt++)
            {
                try
                {
                    // A receive that finds nothing would throw.
                    if (!socket.Poll(0, SelectMode.SelectRead))
                    {
                        break;
                    }
                    packet = buffer.AsSpan(0, _peer.Receive(socket, buffer, out peer));
                    return true;
                }
                catch (SocketException error)
                {
                    if (!Note(error.SocketErrorCode))
                    {
                        break;
                    }
                }
            }
            packet = default;
            peer = default;
            return false;
        }

        /// <summary>Takes the outcome of a call. It gives true if packets may be waiting behind the error.</summary>
        public bool Note(SocketError error)
        {
            if (error is SocketError.Success or SocketError.WouldBlock)
            {
                return false;
            }
            LastError = error;
            if (IsBroken(error))
            {
                _socket?.Dispose();
                _socket = null;
            }
            // When a packet finds its port closed, Windows fails a later receive with a reset, and others refuse it.
            return error is SocketError.ConnectionReset or SocketError.ConnectionRefused or SocketError.NetworkReset
                or SocketError.MessageSize;
        }

        public void Wait(TimeSpan timeout)
        {
            var millis = WholeMillis(timeout);
            if (Current is { } socket)
            {
                socket.Poll(millis * 1000, SelectMode.SelectRead);
            }
            else
            {
                Thread.Sleep(Math.Min(millis, (int)RetryWait.TotalMilliseconds));
            }
        }

        public void Dispose()
        {
            _isDisposed = true;
            _socket?.Dispose();
        }

        /// <summary>A part of a millisecond is rounded up, or a loop would spin through it.</summary>
        public static int WholeMillis(TimeSpan timeout) =>
            (int)Math.Clamp(Math.Ceiling(timeout.TotalMilliseconds), 0, int.MaxValue / 1000);

        /// <summary>Whether the error says that this machine's network does not lead there.</summary>
        public static bool IsNoRoute(SocketError error) => error is SocketError.NetworkDown
            or SocketError.NetworkUnreachable or SocketError.HostUnreachable or SocketError.AddressNotAvailable;

        public static void Stage(ReadOnlySpan<byte> packet, byte[] buffer)
        {
            if (!packet.TryCopyTo(buffer))
            {
                throw new ArgumentException($"A packet has at most {BufferBytes} bytes, not {packet.Length}.",
                    nameof(packet));
            }
        }

        /// <summary>
        /// iOS takes back the sockets of a suspended app. A client's is also tied to the address that the machine had
        /// when it connected, which is gone after a move from Wi-Fi to mobile data.
        /// </summary>
        private bool IsBroken(SocketError error) =>
            error is SocketError.NotConnected or SocketError.Shutdown or SocketError.NotSocket
            || (!_isHost && (IsNoRoute(error)
                || error is SocketError.InvalidArgument or SocketError.ConnectionAborted));

        private Socket? Reopen()
        {
            if (Instant.Now >= _nextRetry)
            {
                _nextRetry = Instant.Now + RetryWait;
                // A name may stand for many relays, so the address that has the room comes first.
                var name = _first is null ? Name : null;
                _ = TryOpen(_target) || (name?.Poll().Any(ip => TryOpen(new IPEndPoint(ip, _target.Port))) ?? false);
            }
            return _socket;
        }

        private bool TryOpen(IPEndPoint target)
        {
            var before = _target;
            try
            {
                _target = target;
                LocalEndPoint = Open();
                _peer = new ReusedEndPoint(LocalEndPoint);
                return true;
            }
            catch (SocketException error)
            {
                (_target, LastError) = (before, error.SocketErrorCode);
                return false;
            }
        }

        private IPEndPoint Open()
        {
            if (_isHost)
            {
                return Open(_target);
            }
            var local = Open(null);
            if (IsConnected)
            {
                return local;
            }
            // That found the interface which leads to the host, and the socket listens on no other.
            using var finder = _socket!;
            (_socket, Host) = (null, PeerAddress.FromEndPoint((IPEndPoint)finder.RemoteEndPoint));
            return Open(new IPEndPoint(local.Address, 0));
        }

        private IPEndPoint Open(IPEndPoint? listening)
        {
            var socket = new Socket(_target.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
            try
            {
                // Mono and IL2CPP turn this on, which lets a second socket take the same port, and its packets.
                socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.ReuseAddress, false);
                if (listening is not null)
                {
                    TuneListener(socket);
                    socket.Bind(listening);
                }
                else
                {
                    socket.Connect(_target);
                }
                socket.Blocking = false;
                var local = (IPEndPoint)socket.LocalEndPoint;
                _socket = socket;
                return local;
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        private static void TuneListener(Socket socket)
        {
            if (socket.AddressFamily == AddressFamily.InterNetworkV6)
            {
                socket.DualMode = true;
            }
            try
            {
                // Otherwise every packet to a client that has gone would cost a host on Windows an exception.
                if (Environment.OSVersion.Platform == PlatformID.Win32NT)
                {
                    socket.IOControl(SioUdpConnReset, new byte[sizeof(int)], null);
                }
                socket.ReceiveBufferSize = HostQueueBytes;
            }
            catch (Exception error) when (error is SocketException or NotSupportedException)
            {
                // The socket works without either.
            }
        }
    }
}
