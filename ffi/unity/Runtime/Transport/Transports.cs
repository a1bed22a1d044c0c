#nullable enable
using System;

namespace Tickwire
{
    /// <summary>Chooses a transport by a relay's address.</summary>
    public static class Transports
    {
        /// <summary>
        /// A <see cref="UdpTransport"/> for "HOST:PORT" or udp://, a <see cref="TcpTransport"/> for tcp://, and a
        /// <see cref="WebSocketTransport"/> for ws:// and wss://.
        /// </summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        /// <exception cref="System.Net.Sockets.SocketException">A UDP host is unknown or has no route.</exception>
        public static IClientTransport Connect(string address) => StreamAddress.Scheme(address) switch
        {
            "" or "udp" => new UdpTransport(address),
            "tcp" => new TcpTransport(address),
            "ws" or "wss" => new WebSocketTransport(address),
            _ => throw new FormatException(
                $"\"{address}\" must be HOST:PORT, or start with udp://, tcp://, ws:// or wss://."),
        };
    }
}
