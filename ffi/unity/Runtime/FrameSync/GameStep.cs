#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    /// <summary>The inputs and commands of one frame.</summary>
    public readonly unsafe ref struct GameStep
    {
        private readonly Request _request;

        internal GameStep(in Request request) => _request = request;

        /// <summary>The frame to run.</summary>
        public Frame Frame => _request.Frame;

        /// <summary>How many seats the room has.</summary>
        public int Seats => _request.Seats;

        /// <summary>Whether this frame is run again after a rollback. The state must not depend on it.</summary>
        public bool IsReplay => _request.IsReplay;

        /// <summary>
        /// Whether it was confirmed already, so that its sounds and scores have fired. The state must not depend on it.
        /// </summary>
        public bool WasConfirmed => _request.WasConfirmed;

        /// <summary>One seat's input. A seat beyond the room's is empty.</summary>
        public SeatInput GetInput(int seat)
        {
            var request = _request.Open();
            tkw_input input;
            Check(tkw_request_input(&request, Count(seat), &input));
            return new SeatInput(input);
        }

        /// <summary>The frame's commands, from index 0 until it gives false, in the same order for everyone.</summary>
        public bool TryGetCommand(int index, out GameCommand command)
        {
            var request = _request.Open();
            tkw_command raw = default;
            var found = Found(tkw_request_command(&request, Count(index), &raw));
            command = new GameCommand(raw);
            return found;
        }
    }

    /// <summary>One player's input for one frame.</summary>
    public readonly ref struct SeatInput
    {
        private readonly int _flags;

        internal unsafe SeatInput(tkw_input raw)
        {
            Bytes = Interop.Bytes(raw.bytes, raw.len);
            Left = (LeaveReason)raw.left;
            _flags = raw.flags;
        }

        /// <summary>The input; empty if nobody is in the seat.</summary>
        public ReadOnlySpan<byte> Bytes { get; }

        /// <summary>Why the player left, on the first frame without them.</summary>
        public LeaveReason Left { get; }

        /// <summary>Whether somebody is in the seat.</summary>
        public bool IsPresent => !Bytes.IsEmpty;

        /// <summary>Whether this is the player's first frame.</summary>
        public bool HasJoined => (_flags & TKW_INPUT_JOINED) != 0;

        /// <summary>Whether the relay substituted this input, because the player's arrived too late.</summary>
        public bool IsFilled => (_flags & TKW_INPUT_FILLED) != 0;

        /// <summary>
        /// Whether this is a prediction. That differs between clients, so the state must not depend on it.
        /// </summary>
        public bool IsPredicted => (_flags & TKW_INPUT_PREDICTED) != 0;
    }

    /// <summary>A reliable one-off message that runs on one frame for every player.</summary>
    public readonly ref struct GameCommand
    {
        internal unsafe GameCommand(tkw_command raw)
        {
            Bytes = Interop.Bytes(raw.bytes, raw.len);
            Seat = SeatSet.Optional(raw.seat);
        }

        /// <summary>The payload.</summary>
        public ReadOnlySpan<byte> Bytes { get; }

        /// <summary>Who sent it; null is the relay.</summary>
        public int? Seat { get; }
    }
}
