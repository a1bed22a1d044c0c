#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Native
{
    /// <summary>Conversions between C's values and C#'s.</summary>
    internal static unsafe class Interop
    {
        private const long TicksPerMicrosecond = TimeSpan.TicksPerMillisecond / 1000;

        public static void Check(int result)
        {
            if (result < 0)
            {
                throw new TickwireException((ErrorCode)result);
            }
        }

        /// <summary>For a call that explains its failure in <paramref name="why"/>.</summary>
        public static void Check(int result, tkw_text* why)
        {
            if (result < 0)
            {
                throw why->chars[0] == 0
                    ? new TickwireException((ErrorCode)result)
                    : new TickwireException((ErrorCode)result, Text(*why));
            }
        }

        /// <summary>Whether a call that may have nothing to give gave something.</summary>
        public static bool Found(int result)
        {
            Check(result);
            return result == TKW_OK;
        }

        /// <summary>A struct that starts with its own size, with that size set.</summary>
        public static T Sized<T>(T value = default) where T : unmanaged
        {
            *(int*)&value = sizeof(T);
            return value;
        }

        public static uint Count(int value) =>
            value >= 0
                ? (uint)value
                : throw new ArgumentOutOfRangeException(nameof(value), value, "It must not be negative.");

        public static uint Bool(bool value) => value ? 1u : 0u;

        public static TimeSpan Time(ulong micros) =>
            micros > long.MaxValue / TicksPerMicrosecond
                ? TimeSpan.MaxValue
                : new TimeSpan((long)micros * TicksPerMicrosecond);

        public static ulong Micros(TimeSpan value) => value >= TimeSpan.Zero
            ? (ulong)(value.Ticks / TicksPerMicrosecond)
            : throw new ArgumentOutOfRangeException(nameof(value), value, "It must not be negative.");

        public static TimeSpan FromMillis(uint millis) => Time(millis * 1000ul);

        /// <summary>It rounds up, because zero often means something else, and saturates.</summary>
        public static uint Millis(TimeSpan value) => (uint)Math.Min((Micros(value) + 999) / 1000, uint.MaxValue);

        /// <summary>Views memory that is pinned now. The span stays good once the pin is gone.</summary>
        public static Span<byte> Bytes(byte* start, uint length) =>
            length == 0 ? default : new Span<byte>(start, (int)length);

        public static Span<byte> Copy(byte* start, uint length, Span<byte> destination)
        {
            Bytes(start, length).CopyTo(destination);
            return destination[..(int)length];
        }

        public static string Text(tkw_text text) => Text(text.chars);

        public static string Text(byte* zeroEnded) => Marshal.PtrToStringUTF8((IntPtr)zeroEnded) ?? "";

        public static string Text(byte* start, uint length) =>
            length == 0 ? "" : Encoding.UTF8.GetString(start, (int)length);

        public static T NotNull<T>(T? value, string name) where T : class =>
            value ?? throw new ArgumentNullException(name);

        /// <summary>A struct that is only an array of bytes.</summary>
        public static T Exactly<T>(ReadOnlySpan<byte> bytes, string name) where T : unmanaged =>
            bytes.Length == sizeof(T)
                ? MemoryMarshal.Read<T>(bytes)
                : throw new ArgumentException($"It must have {sizeof(T)} bytes, not {bytes.Length}.", name);

        public static byte[] ToBytes<T>(T value) where T : unmanaged => Bytes((byte*)&value, (uint)sizeof(T)).ToArray();

        public static ulong UnixSeconds(DateTimeOffset time) => (ulong)Math.Max(time.ToUnixTimeSeconds(), 0);

        public static byte[] Entropy()
        {
            // Unity's native libraries call nothing of the system's, so they have no generator.
            var entropy = new byte[sizeof(tkw_entropy)];
            Platform.FillRandom(entropy);
            return entropy;
        }
    }
}
