#nullable enable
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.StateSync
{
    public sealed unsafe partial class TracerConfig
    {
        /// <summary>The defaults for this many movers.</summary>
        public TracerConfig(int movers)
        {
            fixed (tkw_tracer_config* raw = &Raw)
            {
                Interop.Check(tkw_tracer_config_defaults(raw, (uint)sizeof(tkw_tracer_config), Count(movers)));
            }
        }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check()
        {
            var raw = Raw;
            tkw_text why = default;
            Interop.Check(tkw_tracer_config_check(&raw, &why), &why);
        }
    }

    /// <summary>
    /// Continuous collision detection for dead-reckoned objects (movers), with enter and exit events. Add, correct and
    /// remove movers in any order, then drain <see cref="TryPollEvent"/>. The tracer has a time of its own, which only
    /// polling moves. After an event it is that event's time, so a change made in answer comes before every later
    /// event.
    /// </summary>
    public sealed unsafe class Tracer : NativeObject
    {
        /// <summary>A tracer with no movers, at time zero.</summary>
        public Tracer(TracerConfig config)
        {
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check();
            uint bytes;
            Check(tkw_tracer_bytes(&raw, &bytes));
            tkw_tracer* handle;
            Adopt(tkw_tracer_init(Allocate(bytes), bytes, &raw, &handle), handle);
        }

        /// <summary>The time up to which everything is settled.</summary>
        public Instant Now
        {
            get
            {
                ulong now;
                Check(tkw_tracer_now(Handle, &now));
                return new Instant(now);
            }
        }

        /// <summary>
        /// When to poll again: no event comes sooner. <see cref="Instant.Never"/> while everything is at rest.
        /// </summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_tracer_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_tracer* Handle => (tkw_tracer*)Pointer;

        /// <summary>
        /// Adds a mover. It appears when its path starts or, if that has passed, at the tracer's time.
        /// </summary>
        public void Add(uint id, Body body, MotionPath path)
        {
            var raw = Sized(body.Raw);
            Check(tkw_tracer_add(Handle, id, &raw, &path.Raw));
        }

        /// <summary>
        /// Puts a mover on another path, from that path's start. If that is still to come, the correction waits for it;
        /// if it has passed, the mover jumps to where the new path has got to.
        /// </summary>
        public void Correct(uint id, MotionPath path) => Check(tkw_tracer_correct(Handle, id, &path.Raw));

        /// <summary>
        /// Corrects the mover that has a PDU's id, or removes it if the PDU says that it is destroyed.
        /// </summary>
        public void HandlePdu(in Pdu pdu)
        {
            var raw = Sized(pdu.Raw);
            Check(tkw_tracer_handle_pdu(Handle, &raw));
        }

        /// <summary>
        /// Changes a mover's shape, layers or owner, at the tracer's time. Contacts that still hold carry on.
        /// </summary>
        public void SetBody(uint id, Body body)
        {
            var raw = Sized(body.Raw);
            Check(tkw_tracer_set_body(Handle, id, &raw));
        }

        /// <summary>
        /// Removes a mover at the tracer's time. The next events are an exit from each of its contacts.
        /// </summary>
        public void Remove(uint id) => Check(tkw_tracer_remove(Handle, id));

        /// <summary>
        /// The next event up to and including <paramref name="now"/>. With false, the tracer's time has reached it.
        /// </summary>
        public bool TryPollEvent(Instant now, out Contact contact)
        {
            var raw = Sized<tkw_contact>();
            var found = Found(tkw_tracer_poll_event(Handle, now.Raw, &raw));
            contact = new Contact(raw);
            return found;
        }

        /// <summary>The path that a mover is on at the tracer's time.</summary>
        public bool TryGetPath(uint id, out MotionPath path)
        {
            tkw_path raw = default;
            var found = Found(tkw_tracer_path(Handle, id, &raw));
            path = new MotionPath(raw);
            return found;
        }

        /// <summary>
        /// The movers that one has entered and still touches, the latest first, from index 0 until it gives null.
        /// </summary>
        public uint? GetTouching(uint id, int index)
        {
            uint other;
            return Found(tkw_tracer_touching(Handle, id, Count(index), &other)) ? other : default(uint?);
        }

        private protected override void Finish(void* handle) => Check(tkw_tracer_finish((tkw_tracer*)handle));
    }
}
