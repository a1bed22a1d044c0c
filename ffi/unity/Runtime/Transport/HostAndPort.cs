#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using static Tickwire.Native.Interop;

namespace Tickwire
{
    /// <summary>Reads "HOST:PORT" and "[IPV6]:PORT".</summary>
    internal static class HostAndPort
    {
        /// <summary>Port 0 asks for a free port, so only a listener may have it.</summary>
        public static (string Host, int Port) Split(string address, bool isListener)
        {
            var colon = NotNull(address, nameof(address)).LastIndexOf(':');
            var host = address.Substring(0, Math.Max(colon, 0)).Trim();
            var isBracketed = host.StartsWith('[') && host.EndsWith(']');
            host = isBracketed ? host[1..^1] : host;
            var hasPort = ushort.TryParse(address.Substring(colon + 1).Trim(), NumberStyles.None,
                CultureInfo.InvariantCulture, out var port);
            return host.Length > 0 && hasPort && (port != 0 || isListener)
                && isBracketed == host.Contains(':', StringComparison.Ordinal)
                ? (host, port)
                : throw new FormatException($"\"{address}\" is not HOST:PORT or [IPV6]:PORT with a valid port.");
        }

        /// <summary>Null unless it is an IP address and a port.</summary>
        public static IPEndPoint? ParseEndPoint(string address)
        {
            try
            {
                var (host, port) = Split(address, isListener: false);
                return new IPEndPoint(IPAddress.Parse(host), port);
            }
            catch (FormatException)
            {
                return null;
            }
        }

        /// <summary>A relay listens on IPv4 unless told otherwise, but some phone networks have only IPv6.</summary>
        public static IEnumerable<IPAddress> InOrder(IPAddress[] addresses) =>
            addresses.OrderBy(ip => ip.AddressFamily == AddressFamily.InterNetwork ? 0 : 1);

        /// <summary>Opens a socket on the first of a host's addresses that works. Looking up a name blocks.</summary>
        public static UdpSocket OpenUdp(string address, bool isHost)
        {
            if (StreamAddress.Scheme(address) is not ("" or "udp"))
            {
                throw new FormatException($"\"{address}\" is not HOST:PORT. Hosts and replication use UDP; only a "
                    + "session on `tickwire relay` can use tcp://, ws:// or wss://.");
            }
            var (host, port) = Split(StreamAddress.Place(address), isHost);
            Platform.RequireSockets();
            var found = IPAddress.TryParse(host, out var literal) ? new[] { literal } : Dns.GetHostAddresses(host);
            SocketException? failure = null;
            foreach (var ip in InOrder(found))
            {
                try
                {
                    return new UdpSocket(new IPEndPoint(ip, port), isHost)
                    {
                        Name = isHost || literal is not null ? null : new HostName(host),
                    };
                }
                catch (SocketException error) when (!isHost)
                {
                    failure ??= error;
                }
            }
            throw failure ?? new SocketException((int)SocketError.HostNotFound);
        }
    }
}
