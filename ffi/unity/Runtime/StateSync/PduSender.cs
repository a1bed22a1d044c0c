#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.StateSync
{
    public sealed unsafe partial class PduSenderConfig
    {
        /// <summary>The defaults for an object.</summary>
        public PduSenderConfig(uint id)
        {
            fixed (tkw_sender_config* raw = &Raw)
            {
                Interop.Check(tkw_sender_config_defaults(raw, (uint)sizeof(tkw_sender_config), id));
            }
        }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check(PduFormat format)
        {
            var rawFormat = NotNull(format, nameof(format)).Raw;
            var raw = Raw;
            tkw_text why = default;
            Interop.Check(tkw_sender_config_check(&rawFormat, &raw, &why), &why);
        }
    }

    /// <summary>
    /// Decides when one object needs a PDU. Call <see cref="TryPollPdu"/> on every tick, and send what it gives to
    /// everyone. It needs no replies.
    /// </summary>
    public sealed unsafe class PduSender : NativeObject
    {
        /// <summary>A sender whose first poll announces the object.</summary>
        public PduSender(PduFormat format, PduSenderConfig config)
        {
            var rawFormat = NotNull(format, nameof(format)).Raw;
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check(format);
            uint bytes;
            Check(tkw_sender_bytes(&bytes));
            tkw_sender* handle;
            Adopt(tkw_sender_init(Allocate(bytes), bytes, &rawFormat, &raw, &handle), handle);
        }

        /// <summary>
        /// When a PDU is due even if the object keeps to its path; <see cref="Instant.Never"/> once the object's
        /// destruction has been sent.
        /// </summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_sender_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_sender* Handle => (tkw_sender*)Pointer;

        /// <summary>
        /// The PDU to send, if one is due. <paramref name="truth"/> is in the world's frame, whatever the model.
        /// </summary>
        /// <exception cref="TickwireException">The position or a lasting speed is outside the format.</exception>
        public bool TryPollPdu(Instant now, MotionState truth, out Pdu pdu)
        {
            var raw = Sized<tkw_pdu>();
            var found = Found(tkw_sender_poll_pdu(Handle, now.Raw, &truth.Raw, &raw));
            pdu = new Pdu(raw);
            return found;
        }

        /// <summary>Changes the thresholds, as when an object comes near a player.</summary>
        public void SetThresholds(Fixed distance, Angle angle) =>
            Check(tkw_sender_set_thresholds(Handle, distance.Raw, angle.Raw));

        /// <summary>Sets the bytes that every PDU carries. A change is sent at the next poll.</summary>
        public void SetPayload(ReadOnlySpan<byte> payload)
        {
            fixed (byte* start = payload)
            {
                Check(tkw_sender_set_payload(Handle, start, (uint)payload.Length));
            }
        }

        /// <summary>Marks the next motion as a teleport, so that receivers snap to it.</summary>
        public void Teleport() => Check(tkw_sender_teleport(Handle));

        /// <summary>Sends a PDU at the next poll whatever the error, as for someone who has just joined.</summary>
        public void Announce() => Check(tkw_sender_announce(Handle));

        /// <summary>
        /// Ends the object in the game. Keep polling until the deadline is <see cref="Instant.Never"/>: the final PDU
        /// is sent four times.
        /// </summary>
        public void Destroy() => Check(tkw_sender_destroy(Handle));

        /// <summary>
        /// Takes the PDU of a server's <see cref="ReplicaTable.Correct"/>, and gives the path that the game must now
        /// put the object on. A repeat or another object's PDU gives false.
        /// </summary>
        public bool HandleCorrection(in Pdu pdu, out MotionPath path)
        {
            var correction = Sized(pdu.Raw);
            tkw_path raw = default;
            var found = Found(tkw_sender_handle_correction(Handle, &correction, &raw));
            path = new MotionPath(raw);
            return found;
        }

        /// <summary>What receivers extrapolate; false before the first PDU.</summary>
        public bool TryGetPath(out MotionPath path)
        {
            tkw_path raw = default;
            var found = Found(tkw_sender_path(Handle, &raw));
            path = new MotionPath(raw);
            return found;
        }

        private protected override void Finish(void* handle) => Check(tkw_sender_finish((tkw_sender*)handle));
    }
}
