#nullable enable
using System;
using System.Runtime.InteropServices;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    [StructLayout(LayoutKind.Auto)]
    public readonly unsafe ref partial struct Request
    {
        private readonly NativeObject? _source;

        internal Request(in tkw_request raw, NativeObject source) : this(raw) => _source = source;

        /// <summary>The inputs and commands of a step.</summary>
        public GameStep Step => new(this);

        /// <summary>Has a game do it. If the game throws, the save or load counts as failed.</summary>
        public void Serve(IGame game)
        {
            NotNull(game, nameof(game));
            switch (Kind)
            {
                case RequestKind.Start:
                    game.Begin(new GameStart(this));
                    break;
                case RequestKind.Step:
                    game.Step(Step);
                    break;
                case RequestKind.Save when game.TrySave(Buffer, out var length):
                    if (WantsDigest && game is IGameWithDigest judge)
                    {
                        FinishSave(length, judge.GetOwnDigest());
                    }
                    else
                    {
                        FinishSave(length);
                    }
                    break;
                case RequestKind.Load:
                    Load(game);
                    break;
            }
        }

        /// <summary>
        /// Reports that <paramref name="length"/> bytes were saved, and closes the request. A save that is never
        /// finished has failed.
        /// </summary>
        public void FinishSave(int length)
        {
            var raw = Open();
            Check(tkw_request_finish_save(&raw, Count(length)));
        }

        /// <summary>The same, with the game's <see cref="IGameWithDigest">own digest</see>.</summary>
        public void FinishSave(int length, ulong ownDigest)
        {
            var raw = Open();
            Check(tkw_request_finish_save_with_digest(&raw, Count(length), ownDigest));
        }

        /// <summary>
        /// Reports that the state could not be loaded, and closes the request. A load that works needs no answer.
        /// </summary>
        public void FailLoad()
        {
            var raw = Open();
            Check(tkw_request_fail_load(&raw));
        }

        /// <summary>The request for a native call, which follows its pointer to the source.</summary>
        internal tkw_request Open() =>
            _source is { IsDisposed: false } ? Raw : throw new TickwireException(ErrorCode.Stale);

        private void Load(IGame game)
        {
            var isLoaded = false;
            try
            {
                isLoaded = game.TryLoad(State);
            }
            finally
            {
                if (!isLoaded)
                {
                    FailLoad();
                }
            }
            // Only a session or a test can recover from this.
            if (!isLoaded && Entry == EntryKind.Snapshot)
            {
                throw new InvalidOperationException($"The game could not load the snapshot at frame {Frame}.");
            }
        }
    }
}
