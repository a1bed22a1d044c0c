#nullable enable
using System;

namespace Tickwire
{
    /// <summary>What differs in a WebGL build.</summary>
    internal static class Platform
    {
#if UNITY_WEBGL && !UNITY_EDITOR
        public static void RequireSockets() => throw new PlatformNotSupportedException(
            "A browser has no UDP or TCP sockets, and cannot host. Connect to the TCP port of `tickwire relay` with a "
            + "ws:// or wss:// address.");

        public static void RequireSleep() => throw new PlatformNotSupportedException(
            "Nothing arrives while a web page waits. Update on every frame instead.");

        public static unsafe void FillRandom(byte[] bytes)
        {
            fixed (byte* start = bytes)
            {
                Jslib.TickwireRandom(start, bytes.Length);
            }
        }
#else
        public static void RequireSockets() { }

        public static void RequireSleep() { }

        public static void FillRandom(byte[] bytes)
        {
            using var generator = System.Security.Cryptography.RandomNumberGenerator.Create();
            generator.GetBytes(bytes);
        }
#endif
    }
}
