#nullable enable
using System;
using System.Diagnostics;
using static Tickwire.Native.Interop;

namespace Tickwire
{
    /// <summary>Microseconds on a monotonic clock, from an origin of the caller's choice.</summary>
    public readonly struct Instant : IEquatable<Instant>, IComparable<Instant>
    {
        internal readonly ulong Raw;

        /// <summary>The instant this long after the origin.</summary>
        public Instant(ulong microseconds) => Raw = microseconds;

        /// <summary>The deadline of an object that waits for nothing.</summary>
        public static Instant Never => new(ulong.MaxValue);

        /// <summary>This machine's monotonic clock. A game's time scale does not affect it.</summary>
        public static Instant Now
        {
            get
            {
                var seconds = Math.DivRem(Stopwatch.GetTimestamp(), Stopwatch.Frequency, out var rest);
                return new Instant((ulong)(seconds * 1_000_000 + rest * 1_000_000 / Stopwatch.Frequency));
            }
        }

        /// <summary>The time since the origin.</summary>
        public ulong Microseconds => Raw;

        /// <summary>Moves an instant, stopping at the origin and at <see cref="Never"/>.</summary>
        public static Instant operator +(Instant instant, TimeSpan time) => instant.Move(time.Ticks / 10);

        /// <summary>Moves an instant back, stopping at the origin and at <see cref="Never"/>.</summary>
        public static Instant operator -(Instant instant, TimeSpan time) => instant.Move(-(time.Ticks / 10));

        /// <summary>The time from <paramref name="b"/> to <paramref name="a"/>. It saturates.</summary>
        public static TimeSpan operator -(Instant a, Instant b) =>
            a.Raw >= b.Raw ? Time(a.Raw - b.Raw) : -Time(b.Raw - a.Raw);

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Instant a, Instant b) => a.Raw == b.Raw;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Instant a, Instant b) => a.Raw != b.Raw;

        /// <summary>Whether <paramref name="a"/> is earlier.</summary>
        public static bool operator <(Instant a, Instant b) => a.Raw < b.Raw;

        /// <summary>Whether <paramref name="a"/> is later.</summary>
        public static bool operator >(Instant a, Instant b) => a.Raw > b.Raw;

        /// <summary>Whether <paramref name="a"/> is no later.</summary>
        public static bool operator <=(Instant a, Instant b) => a.Raw <= b.Raw;

        /// <summary>Whether <paramref name="a"/> is no earlier.</summary>
        public static bool operator >=(Instant a, Instant b) => a.Raw >= b.Raw;

        /// <inheritdoc/>
        public int CompareTo(Instant other) => Raw.CompareTo(other.Raw);

        /// <inheritdoc/>
        public bool Equals(Instant other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Instant other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Raw.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => this == Never ? "never" : $"{Raw} us";

        private Instant Move(long micros) =>
            new(micros >= 0 ? Raw + Math.Min((ulong)micros,
                ulong.MaxValue - Raw) : Raw - Math.Min((ulong)-micros, Raw));
    }
}
