#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    public sealed unsafe partial class Session
    {
        /// <summary>The session's current status.</summary>
        public SessionStatus Status
        {
            get
            {
                var raw = Sized<tkw_status>();
                Check(tkw_session_status(Handle, &raw));
                return new SessionStatus(raw);
            }
        }

        /// <summary>This connection's seats. Local player 0 has the lowest.</summary>
        public SeatSet Seats
        {
            get
            {
                uint seats;
                Check(tkw_session_seats(Handle, &seats));
                return new SeatSet(seats);
            }
        }

        /// <summary>Who is in the room.</summary>
        public Roster Roster
        {
            get
            {
                var raw = Sized<tkw_roster>();
                Check(tkw_session_roster(Handle, &raw));
                return new Roster(raw);
            }
        }

        /// <summary>Whether this connection may change a match's settings, kick, and end it.</summary>
        public bool IsOwner => Roster.Owner is { } owner && Seats.Contains(owner);

        /// <summary>The frame that the game's state is at.</summary>
        public Frame Frame
        {
            get
            {
                uint frame;
                Check(tkw_session_frame(Handle, &frame));
                return new Frame(frame);
            }
        }

        /// <summary>
        /// Every frame before this one has been stepped with its final inputs, so its sounds and scores can fire. It
        /// goes back only for a rematch, and with <see cref="SessionEventKind.Rewound"/>.
        /// </summary>
        public Frame ConfirmedFrame
        {
            get
            {
                uint frame;
                Check(tkw_session_confirmed_frame(Handle, &frame));
                return new Frame(frame);
            }
        }

        /// <summary>
        /// No change of host undoes the frames before this one, so their scores and purchases can be kept. Without host
        /// migration, it is <see cref="ConfirmedFrame"/>.
        /// </summary>
        public Frame DurableFrame
        {
            get
            {
                uint frame;
                Check(tkw_session_durable_frame(Handle, &frame));
                return new Frame(frame);
            }
        }

        /// <summary>The frame that the next input is for; null while this client gives none.</summary>
        public Frame? InputFrame
        {
            get
            {
                uint frame;
                return Found(tkw_session_input_frame(Handle, &frame)) ? new Frame(frame) : default(Frame?);
            }
        }

        /// <summary>How far a join or a reload has got, from 0 to 1.</summary>
        public Fixed JoinProgress
        {
            get
            {
                int progress;
                Check(tkw_session_join_progress(Handle, &progress));
                return new Fixed(progress);
            }
        }

        /// <summary>When to update again, if no packet comes first.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_session_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>The statistics so far.</summary>
        public SessionStats Stats
        {
            get
            {
                var raw = Sized<tkw_stats>();
                Check(tkw_session_stats(Handle, &raw));
                return new SessionStats(raw);
            }
        }

        /// <summary>Packet and byte counters for this session.</summary>
        public Traffic Traffic
        {
            get
            {
                var raw = Sized<tkw_traffic>();
                Check(tkw_session_traffic(Handle, &raw));
                return new Traffic(raw);
            }
        }

        /// <summary>
        /// The "HOST:PORT" of the cluster's node that all packets must go to, or null for the address that the game
        /// began with. <see cref="Update"/> gives it to the transport. Otherwise, look after each <see cref="Advance"/>.
        /// </summary>
        public string? NodeAddress
        {
            get
            {
                byte* start;
                uint length;
                if (!Found(tkw_session_node_address(Handle, &start, &length)))
                {
                    return null;
                }
                // It is read on every update, which must make no garbage.
                if (!Bytes(start, length).SequenceEqual(_node.Utf8))
                {
                    _node = (Bytes(start, length).ToArray(), Text(start, length));
                }
                return _node.Text;
            }
        }

        /// <summary>
        /// The room that a <see cref="SessionConfig.QuickMatch"/> has found; null until the relay has told it. Friends
        /// can join by this name, and a resume token needs it.
        /// </summary>
        public string? RoomName
        {
            get
            {
                byte* start;
                uint length;
                return Found(tkw_session_room_name(Handle, &start, &length)) ? Text(start, length) : null;
            }
        }

        /// <summary>The status in words, such as "refused: the tick rate in Hz differs: the room has 30".</summary>
        public string DescribeStatus()
        {
            tkw_text text;
            Check(tkw_session_status_text(Handle, &text));
            return _hasMissedNode
                ? $"{Text(text)}; a cluster sent it to another node, which takes an {nameof(IClusterTransport)}"
                : Text(text);
        }

        /// <summary>The interpolation factor for drawing between the last two frames, from 0 to 1.</summary>
        public Fixed GetBlend(Instant now)
        {
            int blend;
            Check(tkw_session_blend(Handle, now.Raw, &blend));
            return new Fixed(blend);
        }

        /// <summary>How long it is until the match starts or resumes; zero if it is not counting down.</summary>
        public TimeSpan GetCountdown(Instant now)
        {
            ulong countdown;
            Check(tkw_session_countdown(Handle, now.Raw, &countdown));
            return Time(countdown);
        }

        /// <summary>
        /// This client's own state at a recent checkpoint. Take it as soon as <see cref="SessionEventKind.Desync"/> is
        /// read.
        /// </summary>
        public bool TryGetCheckpointState(Frame frame, out ReadOnlySpan<byte> state)
        {
            byte* start = null;
            uint length = 0;
            var found = Found(tkw_session_checkpoint_state(Handle, frame.Raw, &start, &length));
            state = Bytes(start, length);
            return found;
        }

        /// <summary>
        /// Both states of a desync, for 30 s from its checkpoint. Only a client whose state was changed by the repair
        /// has them, with <see cref="SessionEventKind.DesyncStates"/>, if it has at least four save slots.
        /// </summary>
        public bool TryGetDesync(out Desync desync)
        {
            var raw = Sized<tkw_desync>();
            var found = Found(tkw_session_desync(Handle, &raw));
            desync = new Desync(raw);
            return found;
        }

        /// <summary>A player's ping and frame advantage; false for an empty seat, or before its first report.</summary>
        public bool TryGetSeatStats(int seat, out SeatStats stats)
        {
            var raw = Sized<tkw_seat_stats>();
            var found = Found(tkw_session_seat_stats(Handle, Count(seat), &raw));
            stats = new SeatStats(raw);
            return found;
        }

        /// <summary>
        /// The token with which this client reconnects to its seats after a restart; null until the relay has accepted
        /// it. Keep it secret.
        /// </summary>
        public byte[]? GetResumeToken()
        {
            tkw_resume_token token;
            return Found(tkw_session_resume_token(Handle, &token))
                ? Bytes(token.bytes, (uint)sizeof(tkw_resume_token)).ToArray()
                : null;
        }
    }
}
