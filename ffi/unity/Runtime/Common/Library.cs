#nullable enable
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>The native library as a whole.</summary>
    public static unsafe class Library
    {
        /// <summary>Its version, such as "1.2.3".</summary>
        public static string Version => Text(tkw_version());

        /// <summary>Queues the log lines of the whole process up to a level. It is off at the start.</summary>
        public static void SetLogLevel(LibraryLogLevel level) => Check(tkw_log_set_level((uint)level));

        /// <summary>Takes the oldest of up to 64 waiting lines. Any thread may call it.</summary>
        public static bool TryPollLog(out LogLine line)
        {
            var raw = Sized<tkw_log_line>();
            var found = Found(tkw_log_poll(&raw));
            line = new LogLine(raw);
            return found;
        }
    }
}
