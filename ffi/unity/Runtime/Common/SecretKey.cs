#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>A 128-bit secret that everyone in a room shares, and that a new client must prove.</summary>
    public sealed unsafe class SecretKey
    {
        /// <summary>The length of a key.</summary>
        public const int Length = 16;

        internal readonly tkw_key Raw;

        /// <summary>The key with these 16 bytes.</summary>
        public SecretKey(ReadOnlySpan<byte> bytes) => Raw = Exactly<tkw_key>(bytes, nameof(bytes));

        private SecretKey(tkw_key raw) => Raw = raw;

        /// <summary>A new key from the system's secure generator.</summary>
        public static SecretKey Generate() => new(Entropy().AsSpan(0, Length));

        /// <summary>The key for a phrase. An eavesdropper can test guesses quickly, so make it long.</summary>
        public static SecretKey FromPhrase(string phrase)
        {
            tkw_key raw;
            using var text = new Utf8(phrase);
            fixed (byte* start = text)
            {
                Check(tkw_key_from_phrase(start, text.Length, &raw));
            }
            return new SecretKey(raw);
        }

        /// <summary>Its bytes, to hand to another machine.</summary>
        public byte[] ToArray() => ToBytes(Raw);
    }
}
