#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.StateSync
{
    public sealed unsafe partial class ReplicaTableConfig
    {
        /// <summary>The defaults for this many replicas.</summary>
        public ReplicaTableConfig(int replicas)
        {
            fixed (tkw_replicas_config* raw = &Raw)
            {
                Interop.Check(tkw_replicas_config_defaults(raw, (uint)sizeof(tkw_replicas_config), Count(replicas)));
            }
        }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check(PduFormat format)
        {
            var rawFormat = NotNull(format, nameof(format)).Raw;
            var raw = Raw;
            tkw_text why = default;
            Interop.Check(tkw_replicas_config_check(&rawFormat, &raw, &why), &why);
        }
    }

    /// <summary>
    /// Extrapolated copies of remote objects. Feed it PDUs in any order, drain <see cref="TryPollExpired"/>, and ask
    /// where things are as often as you draw. An owner is your own number for a PDU's sender, such as a connection id.
    /// </summary>
    public sealed unsafe class ReplicaTable : NativeObject
    {
        /// <summary>An empty table.</summary>
        public ReplicaTable(PduFormat format, ReplicaTableConfig config)
        {
            var rawFormat = NotNull(format, nameof(format)).Raw;
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check(format);
            uint bytes;
            Check(tkw_replicas_bytes(&rawFormat, &raw, &bytes));
            tkw_replicas* handle;
            Adopt(tkw_replicas_init(Allocate(bytes), bytes, &rawFormat, &raw, &handle), handle);
        }

        /// <summary>How many replicas there are.</summary>
        public int Count
        {
            get
            {
                uint count;
                Check(tkw_replicas_count(Handle, &count));
                return (int)count;
            }
        }

        /// <summary>When to call <see cref="TryPollExpired"/> next.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_replicas_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>Counters of accepted and dropped PDUs.</summary>
        public PduStats Stats
        {
            get
            {
                var raw = Sized<tkw_pdu_stats>();
                Check(tkw_replicas_stats(Handle, &raw));
                return new PduStats(raw);
            }
        }

        private tkw_replicas* Handle => (tkw_replicas*)Pointer;

        /// <summary>
        /// Takes a PDU off the front of a packet and applies it; false if no bytes are left. A malformed PDU uses up
        /// the packet, and comes out blank.
        /// </summary>
        public bool TryHandleNext(Instant now, uint owner, ref ReadOnlySpan<byte> packet, out Pdu pdu,
            out PduEffect effect)
        {
            uint used = 0;
            var raw = Sized<tkw_pdu>();
            var rawEffect = 0;
            fixed (byte* start = packet)
            {
                var found = Found(tkw_replicas_handle_bytes(Handle, now.Raw, owner, start, (uint)packet.Length, &used,
                    &raw, &rawEffect));
                packet = packet.Slice((int)used);
                pdu = new Pdu(raw);
                effect = (PduEffect)rawEffect;
                return found;
            }
        }

        /// <summary>Applies a PDU.</summary>
        public PduEffect HandlePdu(Instant now, uint owner, in Pdu pdu)
        {
            var raw = Sized(pdu.Raw);
            int effect;
            Check(tkw_replicas_handle_pdu(Handle, now.Raw, owner, &raw, &effect));
            return (PduEffect)effect;
        }

        /// <summary>Removes a replica that has timed out or whose owner was removed, and gives its id.</summary>
        public bool TryPollExpired(Instant now, out uint id)
        {
            uint raw = 0;
            var found = Found(tkw_replicas_poll_expired(Handle, now.Raw, &raw));
            id = raw;
            return found;
        }

        /// <summary>
        /// Removes a replica whose object lives on, as when it leaves the view. Its last PDU or any newer one brings it
        /// back.
        /// </summary>
        public void Remove(uint id) => Check(tkw_replicas_remove(Handle, id));

        /// <summary>Makes every replica of an owner who has left expire at once.</summary>
        public void RemoveOwner(uint owner) => Check(tkw_replicas_remove_owner(Handle, owner));

        /// <summary>Transfers an object's ownership. The new owner's sender must have the same generation.</summary>
        public void SetOwner(uint id, uint owner) => Check(tkw_replicas_set_owner(Handle, id, owner));

        /// <summary>
        /// Overrules an owner: puts its object on a path of the server's choice. Send the PDU to everyone, and have the
        /// owner give it to <see cref="PduSender.HandleCorrection"/>.
        /// </summary>
        public Pdu Correct(Instant now, uint id, MotionModel model, MotionState motion)
        {
            var raw = Sized<tkw_pdu>();
            Check(tkw_replicas_correct(Handle, now.Raw, id, (uint)model, &motion.Raw, &raw));
            return new Pdu(raw);
        }

        /// <summary>The replica with this id.</summary>
        public bool TryGet(uint id, Instant now, out Replica replica)
        {
            var raw = Sized<tkw_replica>();
            var found = Found(tkw_replicas_get(Handle, id, now.Raw, &raw));
            replica = new Replica(raw);
            return found;
        }

        /// <summary>
        /// The first replica whose index is at least <paramref name="index"/>. Go on from its index plus one.
        /// </summary>
        public bool TryGetNext(int index, Instant now, out Replica replica)
        {
            var raw = Sized<tkw_replica>();
            var found = Found(tkw_replicas_next(Handle, Interop.Count(index), now.Raw, &raw));
            replica = new Replica(raw);
            return found;
        }

        /// <summary>Only where to draw a replica, which takes less work.</summary>
        public bool TryGetPositionAt(uint id, Instant now, out Vec3 position)
        {
            tkw_vec3 raw = default;
            var found = Found(tkw_replicas_position_at(Handle, id, now.Raw, &raw));
            position = new Vec3(raw);
            return found;
        }

        /// <summary>
        /// Writes where to draw each replica at its index, in one native call. An index with no replica gets zero.
        /// </summary>
        public void CopyPositionsTo(Instant now, Span<Vec3> positions)
        {
            fixed (Vec3* start = positions)
            {
                Check(tkw_replicas_positions_at(Handle, now.Raw, (tkw_vec3*)start, (uint)positions.Length));
            }
        }

        /// <summary>A replica's extrapolated path, with no smoothing.</summary>
        public bool TryGetPath(uint id, out MotionPath path)
        {
            tkw_path raw = default;
            var found = Found(tkw_replicas_path(Handle, id, &raw));
            path = new MotionPath(raw);
            return found;
        }

        /// <summary>A replica's newest PDU, as for someone who has just joined.</summary>
        public bool TryGetPdu(uint id, out Pdu pdu)
        {
            var raw = Sized<tkw_pdu>();
            var found = Found(tkw_replicas_pdu(Handle, id, &raw));
            pdu = new Pdu(raw);
            return found;
        }

        private protected override void Finish(void* handle) => Check(tkw_replicas_finish((tkw_replicas*)handle));
    }
}
