#nullable enable
using System;
using System.Net;
using System.Net.Sockets;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>Where a packet comes from or goes to: a socket, or a link that the game numbers.</summary>
    public readonly unsafe struct PeerAddress : IEquatable<PeerAddress>
    {
        internal const int IPv4Bytes = 4;
        internal const int IPv6Bytes = 16;

        internal readonly tkw_address Raw;

        internal PeerAddress(tkw_address raw) => Raw = raw;

        /// <summary>The link's number; null for a socket.</summary>
        public uint? Link => Raw.kind == TKW_ADDRESS_LINK ? Raw.link : default(uint?);

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(PeerAddress a, PeerAddress b) => a.Equals(b);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(PeerAddress a, PeerAddress b) => !a.Equals(b);

        /// <summary>A link of the game's own, such as a serial port or a platform's connection.</summary>
        /// <remarks>A server takes any <see cref="SecurityMode"/> from a link.</remarks>
        public static PeerAddress FromLink(uint link) =>
            new(new tkw_address { kind = TKW_ADDRESS_LINK, link = link });

        /// <summary>A socket.</summary>
        public static PeerAddress FromEndPoint(IPEndPoint endPoint)
        {
            var ip = NotNull(endPoint, nameof(endPoint)).Address;
            ip = ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip;
            var raw = new tkw_address { kind = TKW_ADDRESS_IPV4, port = (ushort)endPoint.Port };
            if (ip.AddressFamily == AddressFamily.InterNetworkV6)
            {
                raw.kind = TKW_ADDRESS_IPV6;
                raw.link = (uint)ip.ScopeId;
            }
            ip.TryWriteBytes(Bytes(raw.ip, IPv6Bytes), out _);
            return new PeerAddress(raw);
        }

        /// <summary>The socket's address; null for a link.</summary>
        public IPEndPoint? ToEndPoint()
        {
            var raw = Raw;
            return raw.kind switch
            {
                TKW_ADDRESS_IPV4 => new IPEndPoint(new IPAddress(Bytes(raw.ip, IPv4Bytes)), raw.port),
                TKW_ADDRESS_IPV6 => new IPEndPoint(new IPAddress(Bytes(raw.ip, IPv6Bytes), raw.link), raw.port),
                _ => null,
            };
        }

        /// <inheritdoc/>
        public bool Equals(PeerAddress other)
        {
            tkw_address a = Raw, b = other.Raw;
            var length = (uint)sizeof(tkw_address);
            return Bytes((byte*)&a, length).SequenceEqual(Bytes((byte*)&b, length));
        }

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PeerAddress other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode()
        {
            var raw = Raw;
            var words = (uint*)raw.ip;
            return HashCode.Combine(raw.port, raw.link, words[0], words[1], words[2], words[3]);
        }

        /// <inheritdoc/>
        public override string ToString() => ToEndPoint()?.ToString() ?? $"link {Raw.link}";
    }
}
