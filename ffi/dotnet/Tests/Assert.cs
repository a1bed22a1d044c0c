using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;

namespace Tickwire.Tests
{
    internal static class Assert
    {
        public static void True(bool condition, [CallerLineNumber] int line = 0) => Equal(true, condition, line);

        public static void Equal<T>(T expected, T actual, [CallerLineNumber] int line = 0)
        {
            if (!EqualityComparer<T>.Default.Equals(expected, actual))
            {
                throw new InvalidOperationException($"line {line}: expected {expected}, got {actual}");
            }
        }

        public static void Near(double expected, double actual, double tolerance, [CallerLineNumber] int line = 0) =>
            Equal(expected, Math.Abs(expected - actual) <= tolerance ? expected : actual, line);

        public static void Says(string part, string text, [CallerLineNumber] int line = 0) =>
            Equal(part, text.Contains(part, StringComparison.Ordinal) ? part : text, line);

        public static T Throws<T>(Action action, [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"line {line}: expected {typeof(T).Name}");
        }

        /// <summary>Gives the message.</summary>
        public static string Fails(ErrorCode code, Action action, [CallerLineNumber] int line = 0)
        {
            var error = Throws<TickwireException>(action, line);
            Equal(code, error.Code, line);
            return error.Message;
        }

        /// <summary>For what runs on the real clock.</summary>
        public static void Eventually(Action turn, Func<bool> condition, [CallerLineNumber] int line = 0)
        {
            for (var clock = Stopwatch.StartNew(); !condition(); Thread.Sleep(2))
            {
                True(clock.Elapsed < TimeSpan.FromMinutes(2), line);
                turn();
            }
        }

        public static long Allocated(Action action)
        {
            var before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        public static Instant Ms(int milliseconds) => new((ulong)milliseconds * 1000);

        public static byte[] Seed(uint number) => Encode($"{number,32}");

        public static byte[] Encode(string text) => Encoding.UTF8.GetBytes(text);

        public static string Decode(ReadOnlySpan<byte> bytes) => Encoding.UTF8.GetString(bytes);

        public static string Hex(ReadOnlySpan<byte> bytes) => BitConverter.ToString(bytes.ToArray());
    }
}
