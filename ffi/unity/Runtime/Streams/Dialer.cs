#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// Opens TCP, then TLS and a WebSocket if the address asks for them. Mono's ClientWebSocket leaves Nagle's
    /// algorithm on, which would hold an input back for up to a round trip.
    /// </summary>
    internal static class Dialer
    {
        private const int MaxHeadBytes = 16 << 10;

        /// <summary>Cancelling closes the socket, even later, since Mono's ignore a token once they wait.</summary>
        public static async Task<Stream> OpenAsync(StreamAddress address, CancellationToken cancellation)
        {
            Stream stream = new NetworkStream(await ConnectAsync(address, cancellation).ConfigureAwait(false), true);
            if (address.Url?.Scheme == "wss")
            {
                stream = await SecureAsync(stream, address.Host).ConfigureAwait(false);
            }
            if (address.Url is { } url)
            {
                await UpgradeAsync(stream, url, cancellation).ConfigureAwait(false);
            }
            return stream;
        }

        private static async Task<Socket> ConnectAsync(StreamAddress address, CancellationToken cancellation)
        {
            var found = IPAddress.TryParse(address.Host, out var literal)
                ? new[] { literal }
                : await Dns.GetHostAddressesAsync(address.Host).ConfigureAwait(false);
            SocketException? failure = null;
            foreach (var ip in HostAndPort.InOrder(found))
            {
                cancellation.ThrowIfCancellationRequested();
                try
                {
                    var socket = new Socket(ip.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                    cancellation.Register(socket.Dispose);
                    await socket.ConnectAsync(ip, address.Port).ConfigureAwait(false);
                    return socket;
                }
                catch (SocketException error)
                {
                    failure ??= error;
                }
            }
            throw failure ?? new SocketException((int)SocketError.HostNotFound);
        }

        /// <summary>The system checks the certificate's chain, dates and name.</summary>
        private static async Task<Stream> SecureAsync(Stream stream, string host)
        {
            var secure = new SslStream(stream);
            try
            {
                await secure.AuthenticateAsClientAsync(host).ConfigureAwait(false);
                return secure;
            }
            catch (Exception error) when (error is AuthenticationException or IOException)
            {
                secure.Dispose();
                throw new IOException($"TLS failed. The server needs a certificate for {host} that is trusted.", error);
            }
        }

        private static async Task UpgradeAsync(Stream stream, Uri url, CancellationToken cancellation)
        {
            var key = Convert.ToBase64String(Native.Interop.Entropy(), 0, 16);
            var host = url.HostNameType == UriHostNameType.IPv6 ? url.Host : url.IdnHost;
            var port = url.IsDefaultPort ? "" : $":{url.Port}";
            var request = $"GET {url.PathAndQuery} HTTP/1.1\r\nHost: {host}{port}\r\n"
                + "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                + $"Sec-WebSocket-Key: {key}\r\n\r\n";
            await stream.WriteAsync(Encoding.ASCII.GetBytes(request), cancellation).ConfigureAwait(false);
            var head = await ReadHeadAsync(stream, cancellation).ConfigureAwait(false);
            if (!head.StartsWith("HTTP/1.1 101", StringComparison.Ordinal)
                || !head.Contains(Proof(key), StringComparison.Ordinal))
            {
                var status = string.Concat(head.Take(80).TakeWhile(letter => !char.IsControl(letter)));
                throw new IOException($"The server did not open a WebSocket. It answered \"{status}\".");
            }
        }

        /// <summary>A byte at a time, because the first frame may follow at once.</summary>
        private static async Task<string> ReadHeadAsync(Stream stream, CancellationToken cancellation)
        {
            var (head, length) = (new byte[MaxHeadBytes], 0);
            while (length < head.Length && (length < 3 || (head[length - 3], head[length - 1]) != ('\n', '\n'))
                && await stream.ReadAsync(head.AsMemory(length, 1), cancellation).ConfigureAwait(false) > 0)
            {
                length++;
            }
            return Encoding.ASCII.GetString(head, 0, length);
        }

        private static string Proof(string key)
        {
#pragma warning disable CA5350 // RFC 6455 prescribes it, and it guards no secret.
            using var sha1 = SHA1.Create();
#pragma warning restore CA5350
            return Convert.ToBase64String(
                sha1.ComputeHash(Encoding.ASCII.GetBytes(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
        }
    }
}
