#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    /// <summary>
    /// A connection to a relay that keeps one game in sync with everyone else's. On each pass of the game loop, call
    /// <see cref="SetInput"/> and <see cref="Update"/>, then drain <see cref="TryPollEvent"/> and draw.
    /// </summary>
    public sealed unsafe partial class Session : NativeObject
    {
        private readonly byte[] _packet = new byte[TKW_MAX_PACKET_BYTES];
        private readonly bool _hasDirectInputs;
        private (byte[]? Utf8, string? Text) _node;
        private bool _hasMissedNode;

        /// <summary>
        /// A session that connects as soon as it is updated. <paramref name="room"/> is the rules if this client makes
        /// the room, and otherwise the largest room that it can join.
        /// </summary>
        public Session(RoomConfig room) : this(room, new SessionConfig()) { }

        /// <summary>The same, with settings such as the room's name.</summary>
        public Session(RoomConfig room, SessionConfig config) : this(room, config, Entropy()) { }

        /// <summary>The same, with 32 bytes in place of the system's randomness, so that a test repeats.</summary>
        public Session(RoomConfig room, SessionConfig config, ReadOnlySpan<byte> entropy)
        {
            using var pins = new Pins();
            var rawRoom = NotNull(room, nameof(room)).Checked(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRoom, pins);
            var seed = Exactly<tkw_entropy>(entropy, nameof(entropy));
            uint bytes;
            Check(tkw_session_bytes(&rawRoom, &raw, &bytes));
            tkw_session* handle;
            Adopt(tkw_session_init(Allocate(bytes), bytes, &rawRoom, &raw, &seed, &handle), handle);
            _hasDirectInputs = config.DirectInputs;
        }

        internal Session(Node owner, tkw_session* handle) : base(owner, handle) { }

        private tkw_session* Handle => (tkw_session*)Pointer;

        /// <summary>
        /// Runs one pass of the loop: reads the waiting packets, advances the time, has the game serve every request,
        /// and sends. Direct inputs need an <see cref="IDirectTransport"/>; with any other, all goes through the relay.
        /// </summary>
        public void Update(IGame game, ITransport transport) => Update(() => Instant.Now, game, transport, null);

        /// <summary>
        /// The same on any clock, which it reads again before it sends, to learn how long the game took. A
        /// <paramref name="recording"/> needs <see cref="SessionConfig.Record"/>.
        /// </summary>
        public void Update(Func<Instant> clock, IGame game, ITransport transport, ReplayWriter? recording)
        {
            Play(NotNull(clock, nameof(clock))(), game, transport, recording);
            Transmit(clock(), transport);
        }

        /// <summary>The same, all at one instant.</summary>
        public void Update(Instant now, IGame game, ITransport transport) => Update(now, game, transport, null);

        /// <summary>The same, and it records the game. That needs <see cref="SessionConfig.Record"/>.</summary>
        public void Update(Instant now, IGame game, ITransport transport, ReplayWriter? recording)
        {
            Play(now, game, transport, recording);
            Transmit(now, transport);
        }

        /// <summary>Handles a packet from the relay. Anything else is dropped and counted.</summary>
        public void HandlePacket(Instant now, ReadOnlySpan<byte> packet)
        {
            fixed (byte* start = packet)
            {
                Check(tkw_session_handle_packet(Handle, now.Raw, start, (uint)packet.Length));
            }
        }

        /// <summary>
        /// With <see cref="SessionConfig.DirectInputs"/>, handles a packet that is not from the relay. Anything but
        /// another player's is dropped and counted.
        /// </summary>
        public void HandleDirect(Instant now, PeerAddress from, ReadOnlySpan<byte> packet)
        {
            var address = from.Raw;
            fixed (byte* start = packet)
            {
                Check(tkw_session_handle_direct(Handle, now.Raw, &address, start, (uint)packet.Length));
            }
        }

        /// <summary>Advances to <paramref name="now"/>. Afterwards, drain the requests and then the packets.</summary>
        public void Advance(Instant now) => Check(tkw_session_advance(Handle, now.Raw));

        /// <summary>The next request for the game.</summary>
        public bool TryPollRequest(out Request request)
        {
            var raw = Sized<tkw_request>();
            var found = Found(tkw_session_poll_request(Handle, &raw));
            request = new Request(raw, this);
            return found;
        }

        /// <summary>The next packet for the relay.</summary>
        public bool TryPollTransmit(Instant now, out ReadOnlySpan<byte> packet)
        {
            uint length = 0;
            fixed (byte* start = _packet)
            {
                var found = Found(tkw_session_poll_transmit(Handle, now.Raw, start, (uint)_packet.Length, &length));
                packet = Bytes(start, length);
                return found;
            }
        }

        /// <summary>
        /// With <see cref="SessionConfig.DirectInputs"/>, the next packet for another player. Drain these after
        /// <see cref="TryPollTransmit"/>, and send them from the same socket.
        /// </summary>
        public bool TryPollDirect(Instant now, out ReadOnlySpan<byte> packet, out PeerAddress to)
        {
            uint length = 0;
            tkw_address address = default;
            fixed (byte* start = _packet)
            {
                var found = Found(tkw_session_poll_direct(Handle, now.Raw, start, (uint)_packet.Length,
                    &length, &address));
                packet = Bytes(start, length);
                to = new PeerAddress(address);
                return found;
            }
        }

        /// <summary>The next event. Reading is optional: only the latest unread event of each kind is kept.</summary>
        public bool TryPollEvent(out SessionEvent news)
        {
            var raw = Sized<tkw_event>();
            var found = Found(tkw_session_poll_event(Handle, &raw));
            news = new SessionEvent(raw);
            return found;
        }

        /// <summary>
        /// Sets the player's input, of the room's <see cref="RoomConfig.InputBytes"/>. It is given on every tick until
        /// it is set again.
        /// </summary>
        public void SetInput(ReadOnlySpan<byte> input) => SetInput(0, input);

        /// <summary>The same for one of several players on this connection, counting from 0.</summary>
        public void SetInput(int localPlayer, ReadOnlySpan<byte> input)
        {
            fixed (byte* start = input)
            {
                CheckPlayer(tkw_session_set_input(Handle, Count(localPlayer), start, (uint)input.Length), localPlayer);
            }
        }

        /// <summary>
        /// Changes the input delay, or the least of an automatic one. At most one frame less than the window applies.
        /// </summary>
        public void SetInputDelay(int frames) => Check(tkw_session_set_input_delay(Handle, Count(frames)));

        /// <summary>Changes <see cref="SessionConfig.MaxInputDelay"/>. 0 turns the automatic delay off.</summary>
        public void SetMaxInputDelay(int frames) => Check(tkw_session_set_max_input_delay(Handle, Count(frames)));

        /// <summary>
        /// Sends a command that runs exactly once for everyone: on the next input's frame, or soon after if it is late.
        /// It can throw even while the status is Playing, so a player's commands go to <see cref="TrySendCommand"/>.
        /// </summary>
        public void SendCommand(ReadOnlySpan<byte> command) => SendCommand(0, command);

        /// <summary>The same for one of several players on this connection, counting from 0.</summary>
        public void SendCommand(int localPlayer, ReadOnlySpan<byte> command) =>
            CheckCommand(Send(localPlayer, command), localPlayer, command.Length);

        /// <summary>
        /// Like <see cref="SendCommand"/>, but gives false if the command cannot go now: the game is not under way or
        /// is about to end, or earlier commands fill the room's <see cref="RoomConfig.CommandBytes"/>.
        /// </summary>
        public bool TrySendCommand(ReadOnlySpan<byte> command) => TrySendCommand(0, command);

        /// <summary>The same for one of several players on this connection, counting from 0.</summary>
        public bool TrySendCommand(int localPlayer, ReadOnlySpan<byte> command)
        {
            var result = Send(localPlayer, command);
            if ((ErrorCode)result is ErrorCode.NotNow or ErrorCode.Full)
            {
                return false;
            }
            CheckCommand(result, localPlayer, command.Length);
            return true;
        }

        /// <summary>
        /// In a lobby, says whether this connection's players are ready. The match starts when all are.
        /// </summary>
        public void SetReady(bool ready) => CheckControl(tkw_session_set_ready(Handle, Bool(ready)));

        /// <summary>
        /// In a lobby, replaces the game's settings and makes everyone unready. For the owner or a trusted client.
        /// </summary>
        public void SetSettings(ReadOnlySpan<byte> settings)
        {
            fixed (byte* start = settings)
            {
                var result = tkw_session_set_settings(Handle, start, (uint)settings.Length);
                if ((ErrorCode)result == ErrorCode.Length)
                {
                    throw new TickwireException(ErrorCode.Length,
                        $"the settings may have up to {TKW_MAX_SETTINGS_BYTES} bytes, not {settings.Length}");
                }
                CheckControl(result);
            }
        }

        /// <summary>
        /// Pauses a match, about a round trip from now, or resumes it after the countdown. For any player.
        /// </summary>
        public void SetPaused(bool paused) => CheckControl(tkw_session_set_paused(Handle, Bool(paused)));

        /// <summary>Removes the connection that holds a seat. For a match's owner or a trusted client.</summary>
        public void Kick(int seat) => CheckControl(tkw_session_kick(Handle, Count(seat)));

        /// <summary>Ends the game with a last checkpoint. For a match's owner or a trusted client.</summary>
        public void End() => CheckControl(tkw_session_end(Handle));

        /// <summary>
        /// After a match has ended, asks for another; <see cref="Roster.Ready"/> shows who has. Once every remaining
        /// player has asked, the room returns to its lobby with the same seats, owner and settings.
        /// </summary>
        public void Rematch() => CheckControl(tkw_session_rematch(Handle));

        /// <summary>
        /// Leaves the room. Keep updating until <see cref="SessionStatusKind.Closed"/>, which takes a round trip and at
        /// most 3 s; otherwise the seats may stay taken until the relay's timeout.
        /// </summary>
        public void Leave() => Check(tkw_session_leave(Handle));

        /// <summary>
        /// Says goodbye without waiting for an answer, for a game that is about to dispose of the session. If every
        /// packet is lost, the seats stay taken until the relay's timeout.
        /// </summary>
        public void Abandon(Instant now, ITransport transport)
        {
            NotNull(transport, nameof(transport));
            SayGoodbye(now, Advance, at => Transmit(at, transport), () => NextDeadline);
        }

        /// <summary>The calls are this session's or its node's. <paramref name="transmit"/> tells if it sent.</summary>
        internal void SayGoodbye(Instant now, Action<Instant> advance, Func<Instant, bool> transmit,
            Func<Instant> nextDeadline)
        {
            const int Goodbyes = 3, MaxTurns = 32;
            Leave();
            // Packets wait for their tick, so the session's time is run forward.
            for (int turn = 0, sent = 0; turn < MaxTurns && sent < Goodbyes && now != Instant.Never; turn++)
            {
                advance(now);
                while (TryPollRequest(out _))
                {
                    // A save that is not served has failed, so the session casts no vote on a state that is wrong.
                }
                sent += transmit(now) ? 1 : 0;
                now = nextDeadline();
            }
        }

        internal void Serve(IGame game, ReplayWriter? recording)
        {
            while (TryPollRequest(out var request))
            {
                recording?.Write(request);
                request.Serve(game);
            }
        }

        private protected override void Finish(void* handle) => Check(tkw_session_finish((tkw_session*)handle));

        private IDirectTransport? Direct(ITransport transport) =>
            _hasDirectInputs ? transport as IDirectTransport : null;

        private void Play(Instant now, IGame game, ITransport transport, ReplayWriter? recording)
        {
            NotNull(game, nameof(game));
            var direct = Direct(NotNull(transport, nameof(transport)));
            for (var taken = 0; taken < Packets.MaxPerUpdate; taken++)
            {
                PeerAddress? peer = null;
                if (!(direct is null ? transport.TryReceive(out var packet) : direct.TryReceive(out packet, out peer)))
                {
                    break;
                }
                if (peer is { } from)
                {
                    HandleDirect(now, from, packet);
                }
                else
                {
                    HandlePacket(now, packet);
                }
            }
            Advance(now);
            Serve(game, recording);
        }

        /// <summary>Gives true if anything went to the relay.</summary>
        private bool Transmit(Instant now, ITransport transport)
        {
            var (hasSent, node) = (false, NodeAddress);
            (transport as IClusterTransport)?.Follow(node);
            _hasMissedNode |= node is not null && transport is not IClusterTransport;
            for (; TryPollTransmit(now, out var packet); hasSent = true)
            {
                transport.Send(packet);
            }
            while (Direct(transport) is { } direct && TryPollDirect(now, out var packet, out var to))
            {
                direct.Send(packet, to);
            }
            return hasSent;
        }

        private int Send(int localPlayer, ReadOnlySpan<byte> command)
        {
            fixed (byte* start = command)
            {
                return tkw_session_send_command(Handle, Count(localPlayer), start, (uint)command.Length);
            }
        }

        private void CheckCommand(int result, int localPlayer, int length)
        {
            if ((ErrorCode)result == ErrorCode.Length)
            {
                throw new TickwireException(ErrorCode.Length,
                    $"a command may have 6 bytes less than the room's CommandBytes, and at most 255, not {length}");
            }
            CheckPlayer(result, localPlayer);
        }

        private void CheckPlayer(int result, int localPlayer)
        {
            if ((ErrorCode)result == ErrorCode.NotFound)
            {
                throw new TickwireException(ErrorCode.NotFound,
                    $"there is no local player {localPlayer}: they count from 0, whatever their seats");
            }
            CheckControl(result);
        }

        private void CheckControl(int result)
        {
            switch ((ErrorCode)result)
            {
                case ErrorCode.NotNow:
                    throw new TickwireException(ErrorCode.NotNow, $"not possible now; the status is {Status.Kind}");
                case ErrorCode.NotAllowed:
                    throw new TickwireException(ErrorCode.NotAllowed,
                        "not allowed: only a match's players give orders, and only its owner sets, kicks and ends");
                default:
                    Check(result);
                    break;
            }
        }
    }
}
