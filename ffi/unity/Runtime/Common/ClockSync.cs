#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>Estimates another machine's clock from its pongs. It follows a drift of up to 2%.</summary>
    public sealed unsafe class ClockSync : NativeObject
    {
        /// <summary>An estimate that knows nothing yet.</summary>
        public ClockSync()
        {
            uint bytes;
            Check(tkw_clock_sync_bytes(&bytes));
            tkw_clock_sync* handle;
            Adopt(tkw_clock_sync_init(Allocate(bytes), bytes, &handle), handle);
        }

        /// <summary>The statistics so far.</summary>
        public ClockStats Stats
        {
            get
            {
                var raw = Sized<tkw_clock_stats>();
                Check(tkw_clock_sync_stats(Handle, &raw));
                return new ClockStats(raw);
            }
        }

        private tkw_clock_sync* Handle => (tkw_clock_sync*)Pointer;

        /// <summary>
        /// The number to send in a ping that leaves at <paramref name="now"/>. The other side echoes it.
        /// </summary>
        public static uint Ping(Instant now) => tkw_ping(now.Raw);

        /// <summary>
        /// Learns from the answer to <paramref name="ping"/>, which reached the other side at
        /// <paramref name="received"/> on its clock and waited there for <paramref name="held"/>.
        /// </summary>
        public void HandlePong(Instant now, uint ping, Instant received, TimeSpan held) =>
            Check(tkw_clock_sync_handle_pong(Handle, now.Raw, ping, received.Raw, Micros(held)));

        /// <summary>What the other clock reads at <paramref name="now"/>; null before the first pong.</summary>
        public Instant? GetRemoteTime(Instant now)
        {
            ulong time;
            return Found(tkw_clock_sync_remote_time(Handle, now.Raw, &time)) ? new Instant(time) : default(Instant?);
        }

        private protected override void Finish(void* handle) =>
            Check(tkw_clock_sync_finish((tkw_clock_sync*)handle));
    }
}
