#nullable enable
using System;
using System.IO;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    /// <summary>
    /// Writes a replay in pieces, about once per second of play. Whatever has reached the stream can be read.
    /// </summary>
    public sealed unsafe class ReplayWriter : NativeObject
    {
        private readonly Func<int, Stream>? _open;
        private Stream? _output;
        private int _matches;

        /// <summary>
        /// A writer for one game with these rules, or a smaller one. The stream stays the caller's to close. If there
        /// may be a rematch, use <see cref="ForEachMatch"/>.
        /// </summary>
        public ReplayWriter(RoomConfig room, Stream output) : this(room, NotNull(output, nameof(output)), null) { }

        private ReplayWriter(RoomConfig room, Stream? output, Func<int, Stream>? open)
        {
            (_output, _open) = (output, open);
            using var pins = new Pins();
            var raw = NotNull(room, nameof(room)).Checked(pins);
            uint bytes;
            Check(tkw_replay_writer_bytes(&raw, &bytes));
            tkw_replay_writer* handle;
            Adopt(tkw_replay_writer_init(Allocate(bytes), bytes, &raw, &handle), handle);
        }

        private tkw_replay_writer* Handle => (tkw_replay_writer*)Pointer;

        /// <summary>
        /// A writer that makes each match a replay of its own. It calls <paramref name="open"/> at each start, with
        /// the match's number from 1. At the end it completes the replay, and disposes of the stream.
        /// </summary>
        public static ReplayWriter ForEachMatch(RoomConfig room, Func<int, Stream> open) =>
            new(room, null, NotNull(open, nameof(open)));

        /// <summary>
        /// Adds an open request if it is an entry of the confirmed history, and otherwise does nothing.
        /// </summary>
        /// <exception cref="TickwireException">
        /// A rematch starts, and there is only one stream. Its replay is completed, and the rematch is left out.
        /// </exception>
        public void Write(in Request request)
        {
            var handle = Handle;
            if (request.Entry == EntryKind.Start)
            {
                BeginMatch();
            }
            if (request.Entry == EntryKind.None || (_output is null && _matches > 0))
            {
                return;
            }
            var raw = request.Open();
            byte* start;
            uint length;
            Check(tkw_replay_writer_write(handle, &raw, &start, &length));
            Append(Bytes(start, length));
            if (request.Entry == EntryKind.End && _open is not null)
            {
                Complete();
            }
        }

        /// <summary>Writes what is waiting and marks the replay as whole. Without this it reads as cut off.</summary>
        public void Complete()
        {
            byte* start;
            uint length;
            Check(tkw_replay_writer_close(Handle, &start, &length));
            try
            {
                Append(Bytes(start, length));
            }
            finally
            {
                ReleaseOwnStream();
            }
        }

        private protected override void Finish(void* handle)
        {
            ReleaseOwnStream();
            Check(tkw_replay_writer_finish((tkw_replay_writer*)handle));
        }

        private void BeginMatch()
        {
            Complete();
            _matches++;
            if (_open is not null)
            {
                _output = _open(_matches) ?? throw new InvalidOperationException("There is no stream for the replay.");
            }
            else if (_matches > 1)
            {
                _output = null;
                throw new TickwireException(ErrorCode.NotNow,
                    "a rematch needs a replay of its own: make the writer with ReplayWriter.ForEachMatch");
            }
        }

        private void ReleaseOwnStream()
        {
            if (_open is not null)
            {
                using var stream = _output;
                _output = null;
            }
        }

        private void Append(ReadOnlySpan<byte> bytes)
        {
            if (!bytes.IsEmpty && _output is not null)
            {
                _output.Write(bytes);
                _output.Flush();
            }
        }
    }
}
