#nullable enable
using System;
using System.Buffers.Binary;
using Tickwire.FrameSync;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>A 128-bit BLAKE2s digest, or a game's own.</summary>
    public readonly unsafe struct Digest : IEquatable<Digest>
    {
        private readonly ulong _first;
        private readonly ulong _second;

        internal Digest(tkw_digest raw)
        {
            var bytes = new ReadOnlySpan<byte>(raw.bytes, sizeof(tkw_digest));
            _first = BinaryPrimitives.ReadUInt64BigEndian(bytes);
            _second = BinaryPrimitives.ReadUInt64BigEndian(bytes.Slice(sizeof(ulong)));
        }

        /// <summary>The game's own digest; null if this is a hash of bytes.</summary>
        public ulong? Own
        {
            get
            {
                var raw = Raw;
                ulong own;
                return Found(tkw_digest_to_own(&raw, &own)) ? own : default(ulong?);
            }
        }

        internal tkw_digest Raw
        {
            get
            {
                tkw_digest raw;
                CopyTo(new Span<byte>(&raw, sizeof(tkw_digest)));
                return raw;
            }
        }

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Digest a, Digest b) => a._first == b._first && a._second == b._second;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Digest a, Digest b) => !(a == b);

        /// <summary>What stands for a game's own digest in events and replays.</summary>
        public static Digest FromOwn(ulong own)
        {
            tkw_digest raw;
            Check(tkw_digest_own(own, &raw));
            return new Digest(raw);
        }

        /// <summary>
        /// Saves a game into <paramref name="buffer"/>, and gives the digest that a checkpoint holds for that state:
        /// the game's own, if it has one.
        /// </summary>
        /// <exception cref="InvalidOperationException">The game could not save.</exception>
        public static Digest OfGame(IGame game, Span<byte> buffer)
        {
            if (!NotNull(game, nameof(game)).TrySave(buffer, out var length))
            {
                throw new InvalidOperationException($"The game could not save into {buffer.Length} bytes.");
            }
            return game is IGameWithDigest judge ? FromOwn(judge.GetOwnDigest()) : Of(buffer[..length]);
        }

        /// <summary>The digest of some bytes.</summary>
        public static Digest Of(ReadOnlySpan<byte> bytes)
        {
            tkw_digest raw;
            fixed (byte* start = bytes)
            {
                Check(tkw_digest_of(start, (uint)bytes.Length, &raw));
            }
            return new Digest(raw);
        }

        /// <summary>Writes its 16 bytes.</summary>
        public void CopyTo(Span<byte> destination)
        {
            BinaryPrimitives.WriteUInt64BigEndian(destination.Slice(sizeof(ulong)), _second);
            BinaryPrimitives.WriteUInt64BigEndian(destination, _first);
        }

        /// <inheritdoc/>
        public bool Equals(Digest other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Digest other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => _first.GetHashCode();

        /// <summary>In hexadecimal, as the command line prints it.</summary>
        public override string ToString() => $"{_first:x16}{_second:x16}";
    }
}
