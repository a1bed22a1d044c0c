#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Scheduling
{
    public sealed unsafe partial class SchedulerConfig
    {
        /// <summary>The defaults for this many simple jobs.</summary>
        public SchedulerConfig(int jobs)
        {
            fixed (tkw_scheduler_config* raw = &Raw)
            {
                Interop.Check(tkw_scheduler_config_defaults(raw, (uint)sizeof(tkw_scheduler_config), Count(jobs)));
            }
        }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check()
        {
            var raw = Raw;
            tkw_text why = default;
            Interop.Check(tkw_scheduler_config_check(&raw, &why), &why);
        }
    }

    /// <summary>
    /// Jobs, ordered by when they are due and then by when they were added. Drain <see cref="TryPollRun"/>, then sleep
    /// until <see cref="NextDeadline"/>. Jobs may be added and cancelled between any two calls.
    /// </summary>
    public sealed unsafe class Scheduler : NativeObject
    {
        private const int Forever = -1;

        /// <summary>A scheduler with no jobs.</summary>
        public Scheduler(SchedulerConfig config)
        {
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check();
            uint bytes;
            Check(tkw_scheduler_bytes(&raw, &bytes));
            tkw_scheduler* handle;
            Adopt(tkw_scheduler_init(Allocate(bytes), bytes, &raw, &handle), handle);
        }

        /// <summary>How many jobs there are.</summary>
        public int JobCount
        {
            get
            {
                uint count;
                Check(tkw_scheduler_count(Handle, &count));
                return (int)count;
            }
        }

        /// <summary>When the first job is due; <see cref="Instant.Never"/> if there is none.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_scheduler_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_scheduler* Handle => (tkw_scheduler*)Pointer;

        /// <summary>Adds a job that runs once. Each run of a job carries its tag.</summary>
        public Job AddOnce(Instant at, uint tag)
        {
            ulong job;
            Check(tkw_scheduler_add_once(Handle, at.Raw, tag, &job));
            return new Job(job);
        }

        /// <summary>
        /// Adds a job that runs at <paramref name="start"/> and each <paramref name="period"/> after it, until it is
        /// cancelled.
        /// </summary>
        public Job AddEvery(Instant start, TimeSpan period, uint tag) => AddEvery(start, period, null, default, tag);

        /// <summary>The same, <paramref name="count"/> times unless that is null, with a rule for missed runs.</summary>
        public Job AddEvery(Instant start, TimeSpan period, int? count, MissedRuns missed, uint tag)
        {
            ulong job;
            Check(tkw_scheduler_add_every(Handle, start.Raw, Micros(period), Runs(count), (uint)missed, tag, &job));
            return new Job(job);
        }

        /// <summary>
        /// Adds a job with 1 to 65535 runs per second. It does not drift, even if the period is no whole number of
        /// microseconds.
        /// </summary>
        public Job AddHertz(Instant start, int rate, uint tag) => AddHertz(start, rate, null, default, tag);

        /// <summary>The same, <paramref name="count"/> times unless that is null, with a rule for missed runs.</summary>
        public Job AddHertz(Instant start, int rate, int? count, MissedRuns missed, uint tag)
        {
            ulong job;
            Check(tkw_scheduler_add_hertz(Handle, start.Raw, Count(rate), Runs(count), (uint)missed, tag, &job));
            return new Job(job);
        }

        /// <summary>
        /// Adds a job that runs at each matching time after <paramref name="now"/>. It needs <see cref="SetWallClock"/>
        /// first, and room in <see cref="SchedulerConfig.CronJobs"/>.
        /// </summary>
        public Job AddCron(Instant now, Cron cron, uint tag) => AddCron(now, cron, default, tag);

        /// <summary>The same, with a rule for missed runs.</summary>
        public Job AddCron(Instant now, Cron cron, MissedRuns missed, uint tag)
        {
            ulong job;
            using var text = new Utf8(NotNull(cron, nameof(cron)).Expression);
            fixed (byte* start = text)
            {
                Check(tkw_scheduler_add_cron(Handle, now.Raw, start, text.Length, cron.OffsetMinutes, (uint)missed,
                    tag, &job));
            }
            return new Job(job);
        }

        /// <summary>
        /// Says what the wall clock reads at <paramref name="now"/>. Call it again whenever the clock is set or may
        /// have drifted. Set forwards, the runs in between are missed; set back, no job repeats a run.
        /// </summary>
        public void SetWallClock(Instant now, DateTimeOffset time) =>
            Check(tkw_scheduler_set_wall_clock(Handle, now.Raw, Cron.UnixMs(time)));

        /// <summary>Ends a job; false if it has ended already.</summary>
        public bool Cancel(Job job) => Found(tkw_scheduler_cancel(Handle, job.Raw));

        /// <summary>When a job is next due; null if it has ended.</summary>
        public Instant? GetDue(Job job)
        {
            ulong due;
            return Found(tkw_scheduler_due(Handle, job.Raw, &due)) ? new Instant(due) : default(Instant?);
        }

        /// <summary>The next run that is due, or is within <see cref="SchedulerConfig.Accuracy"/> of it.</summary>
        public bool TryPollRun(Instant now, out JobRun run)
        {
            var raw = Sized<tkw_run>();
            var found = Found(tkw_scheduler_poll_run(Handle, now.Raw, &raw));
            run = new JobRun(raw);
            return found;
        }

        private protected override void Finish(void* handle) => Check(tkw_scheduler_finish((tkw_scheduler*)handle));

        private static int Runs(int? count) => count.HasValue ? (int)Count(count.Value) : Forever;
    }
}
