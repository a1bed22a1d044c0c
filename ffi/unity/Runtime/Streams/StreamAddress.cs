#nullable enable
using System;
using static Tickwire.Native.Interop;

namespace Tickwire
{
    /// <summary>"[tcp://]HOST:PORT", "ws://HOST[:PORT][/PATH]" or "wss://HOST[:PORT][/PATH]".</summary>
    internal sealed class StreamAddress
    {
        private static readonly char[] EndsOfKey = { '@', '/', '?' };

        private readonly string _text;

        private StreamAddress(string text, (string, int) place, Uri? url) =>
            (_text, (Host, Port), Url) = (text, place, url);

        /// <summary>An IPv6 address has no brackets.</summary>
        public string Host { get; }

        public int Port { get; }

        /// <summary>Null for bare TCP.</summary>
        public Uri? Url { get; }

        /// <summary>What comes before "://", in lower case, or else nothing.</summary>
        public static string Scheme(string address)
        {
            var end = NotNull(address, nameof(address)).IndexOf("://", StringComparison.Ordinal);
            return address[..Math.Max(end, 0)].Trim().ToLowerInvariant();
        }

        /// <summary>The "HOST:PORT" of a tcp:// or udp:// address, or of one with no scheme.</summary>
        public static string Place(string address) => FindKey(address) is null
            ? address.Split("://", 2)[^1].Trim().TrimEnd('/')
            : throw new FormatException("A transport cannot check the key in an address. Move it into the config with "
                + "ServerPublicKey.TakeFrom.");

        /// <summary>Where the text before the host's "@" is. An "@" in a path is no key's.</summary>
        public static Range? FindKey(string address)
        {
            var scheme = NotNull(address, nameof(address)).IndexOf("://", StringComparison.Ordinal);
            var start = scheme < 0 ? 0 : scheme + "://".Length;
            var end = address.IndexOfAny(EndsOfKey, start);
            return end >= 0 && address[end] == '@' ? start..end : default(Range?);
        }

        public static StreamAddress Parse(string address)
        {
            var (scheme, text, place) = (Scheme(address), address.Trim(), Place(address));
            if (scheme is "" or "tcp")
            {
                return new StreamAddress(text, HostAndPort.Split(place, isListener: false), null);
            }
            if (scheme is not ("ws" or "wss") || !Uri.TryCreate(text, UriKind.Absolute, out var url) || url.Port <= 0
                || url.Fragment.Length > 0)
            {
                throw new FormatException(
                    $"\"{address}\" is not tcp://HOST:PORT, ws://HOST[:PORT][/PATH] or wss://HOST[:PORT][/PATH].");
            }
            return new StreamAddress(text, (url.IdnHost.Trim('[', ']'), url.Port), url);
        }

        /// <summary>The same scheme and path at another "HOST:PORT". Null if that is malformed.</summary>
        public StreamAddress? At(string place)
        {
            try
            {
                return Parse(Url is null ? $"tcp://{place}" : $"{Url.Scheme}://{place}{Url.PathAndQuery}");
            }
            catch (FormatException)
            {
                return null;
            }
        }

        public override string ToString() => _text;
    }
}
