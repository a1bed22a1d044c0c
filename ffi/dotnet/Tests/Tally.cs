using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>A game that adds up its inputs and commands, and can be made to go wrong.</summary>
    internal class Tally : IGame
    {
        private int _unsaved;

        public int Sum { get; set; }

        public bool ReadsUnsavedState { get; set; }

        public bool RefusesToLoad { get; set; }

        public string Settings { get; private set; } = "";

        public double TickRate { get; private set; }

        public List<string> Notes { get; } = new();

        public static RoomConfig Room() => new(gameId: 7, inputBytes: 1, stateBytes: sizeof(int));

        public void Begin(in GameStart start) =>
            (Sum, Settings, TickRate) = (0, Decode(start.Settings), start.TickRate);

        public void Step(in GameStep step)
        {
            Sum += ReadsUnsavedState ? ++_unsaved : 0;
            for (var seat = 0; seat < step.Seats; seat++)
            {
                var input = step.GetInput(seat);
                Sum += input.IsPresent ? input.Bytes[0] : 0;
                Note(input.HasJoined ? $"{seat} joined" : input.Left != LeaveReason.None ? $"{seat} left" : null);
            }
            for (var index = 0; step.TryGetCommand(index, out var command); index++)
            {
                Sum += 1000;
                Note($"{command.Seat}: {Decode(command.Bytes)}");
            }
        }

        public virtual bool TrySave(Span<byte> buffer, out int bytesWritten)
        {
            bytesWritten = sizeof(int);
            return BinaryPrimitives.TryWriteInt32LittleEndian(buffer, Sum);
        }

        public bool TryLoad(ReadOnlySpan<byte> state)
        {
            Sum = BinaryPrimitives.ReadInt32LittleEndian(state);
            return !RefusesToLoad;
        }

        private void Note(string? note)
        {
            if (note is not null)
            {
                Notes.Add(note);
            }
        }
    }
}
