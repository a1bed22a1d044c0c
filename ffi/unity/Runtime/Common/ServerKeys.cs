#nullable enable
using System;
using System.Runtime.InteropServices;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>The X25519 key of a relay or an action server. <c>ToString</c> does not show it.</summary>
    public sealed unsafe class ServerPrivateKey
    {
        internal readonly tkw_private_key Raw;

        /// <summary>The key with these 32 random bytes.</summary>
        public ServerPrivateKey(ReadOnlySpan<byte> bytes) => Raw = Exactly<tkw_private_key>(bytes, nameof(bytes));

        private ServerPrivateKey(tkw_private_key raw) => Raw = raw;

        /// <summary>The public key, which clients can pin to authenticate this server.</summary>
        public ServerPublicKey PublicKey
        {
            get
            {
                var raw = Raw;
                tkw_public_key key;
                Check(tkw_private_key_public_key(&raw, &key));
                return new ServerPublicKey(key);
            }
        }

        /// <summary>A new key from the system's secure generator.</summary>
        public static ServerPrivateKey Generate() => new(Entropy());

        /// <summary>Reads 64 hexadecimal digits, and ignores white space at their ends.</summary>
        /// <exception cref="TickwireException">Its code is <see cref="ErrorCode.NotAKey"/>.</exception>
        public static ServerPrivateKey Parse(string text)
        {
            tkw_private_key raw;
            using var digits = new Utf8(text);
            fixed (byte* start = digits)
            {
                Check(tkw_private_key_parse(start, digits.Length, &raw));
            }
            return new ServerPrivateKey(raw);
        }

        /// <summary>The secret itself, to store it.</summary>
        public byte[] ToArray() => ToBytes(Raw);

        /// <summary>The secret itself, as <see cref="Parse"/> reads it.</summary>
        public string ToSecretText()
        {
            var raw = Raw;
            tkw_text text;
            Check(tkw_private_key_text(&raw, &text));
            return Text(text);
        }
    }

    /// <summary>A server's public key, which clients pin to authenticate it.</summary>
    public sealed unsafe class ServerPublicKey : IEquatable<ServerPublicKey>
    {
        internal readonly tkw_public_key Raw;

        /// <summary>The key with these 32 bytes.</summary>
        public ServerPublicKey(ReadOnlySpan<byte> bytes) => Raw = Exactly<tkw_public_key>(bytes, nameof(bytes));

        internal ServerPublicKey(tkw_public_key raw) => Raw = raw;

        /// <summary>Reads 64 hexadecimal digits, and ignores white space at their ends.</summary>
        /// <exception cref="TickwireException">Its code is <see cref="ErrorCode.NotAKey"/>.</exception>
        public static ServerPublicKey Parse(string text)
        {
            tkw_public_key raw;
            using var digits = new Utf8(text);
            fixed (byte* start = digits)
            {
                Check(tkw_public_key_parse(start, digits.Length, &raw));
            }
            return new ServerPublicKey(raw);
        }

        /// <summary>
        /// Takes the key out of an address such as "KEY@HOST:PORT" or "ws://KEY@HOST". For an address with no key, it
        /// gives <paramref name="pinned"/>.
        /// </summary>
        /// <exception cref="TickwireException">The text before the @ is not a key.</exception>
        /// <exception cref="FormatException">The key is not the one that is already pinned.</exception>
        public static ServerPublicKey? TakeFrom(ref string address, ServerPublicKey? pinned)
        {
            if (StreamAddress.FindKey(address) is not { } range)
            {
                return pinned;
            }
            var key = Parse(address[range]);
            if (pinned is not null && !pinned.Equals(key))
            {
                throw new FormatException("The key in the address is not the one that is already pinned.");
            }
            address = address[..range.Start] + address[(range.End.Value + 1)..];
            return key;
        }

        /// <summary>Its bytes.</summary>
        public byte[] ToArray() => ToBytes(Raw);

        /// <inheritdoc/>
        public bool Equals(ServerPublicKey? other) =>
            other is not null && ToArray().AsSpan().SequenceEqual(other.ToArray());

        /// <inheritdoc/>
        public override bool Equals(object? obj) => Equals(obj as ServerPublicKey);

        /// <inheritdoc/>
        public override int GetHashCode() => MemoryMarshal.Read<int>(ToArray());

        /// <summary>The key as 64 hexadecimal digits.</summary>
        public override string ToString()
        {
            var raw = Raw;
            tkw_text text;
            Check(tkw_public_key_text(&raw, &text));
            return Text(text);
        }
    }
}
