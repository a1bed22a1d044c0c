#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    public sealed unsafe partial class Relay
    {
        /// <summary>The public key, which clients can pin to authenticate this server.</summary>
        public ServerPublicKey PublicKey
        {
            get
            {
                tkw_public_key key;
                Check(tkw_relay_public_key(Handle, &key));
                return new ServerPublicKey(key);
            }
        }

        /// <summary>
        /// Sets the current time, to check connect tokens' expiry. Until it is set, all tokens count as expired. Call
        /// it again if the system's clock is set.
        /// </summary>
        public void SetUnixTime(Instant now, DateTimeOffset time) =>
            Check(tkw_relay_set_unix_time(Handle, now.Raw, UnixSeconds(time)));

        /// <summary>
        /// Like <see cref="HandlePacket"/>, but admits nobody without <see cref="Admit"/>. It gives true if the packet
        /// asks for a decision. An applicant asks five times per second, so the host can take its time.
        /// </summary>
        public bool ScreenPacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet, out Applicant applicant)
        {
            var address = from.Raw;
            var raw = Sized<tkw_applicant>();
            fixed (byte* start = packet)
            {
                var found = Found(tkw_relay_screen_packet(Handle, now.Raw, &address, start, (uint)packet.Length, &raw));
                applicant = new Applicant(raw);
                return found;
            }
        }

        /// <summary>Admits an applicant when it next asks.</summary>
        public void Admit(Digest applicantId) => Decide(applicantId.Raw, TKW_ADMIT, 0);

        /// <summary>The same, but its digests overrule all others, and it may pause, kick and end.</summary>
        public void Trust(Digest applicantId) => Decide(applicantId.Raw, TKW_TRUST, 0);

        /// <summary>Turns an applicant down when it next asks, with a code of the game's own.</summary>
        public void Refuse(Digest applicantId, uint code) => Decide(applicantId.Raw, TKW_REFUSE, code);

        /// <summary>
        /// Sends a command from the relay. It runs exactly once for everyone, on the next frame that is not yet final.
        /// </summary>
        public void SendCommand(ReadOnlySpan<byte> command)
        {
            fixed (byte* start = command)
            {
                Check(tkw_relay_send_command(Handle, start, (uint)command.Length));
            }
        }

        /// <summary>In a lobby, replaces the game's settings and makes everyone unready.</summary>
        public void SetSettings(ReadOnlySpan<byte> settings)
        {
            fixed (byte* start = settings)
            {
                Check(tkw_relay_set_settings(Handle, start, (uint)settings.Length));
            }
        }

        /// <summary>Pauses the game, about a round trip from now, or resumes it after the countdown.</summary>
        public void SetPaused(bool paused) => Check(tkw_relay_set_paused(Handle, Bool(paused)));

        /// <summary>Removes the connection with this <see cref="Peer.Id"/>.</summary>
        public void Kick(uint peer) => Check(tkw_relay_kick(Handle, peer));

        /// <summary>Ends the game with a last checkpoint, as soon as every player can stop on the same frame.</summary>
        public void End() => Check(tkw_relay_end(Handle));

        /// <summary>
        /// Ends the game at a frame, or as soon as it can if that is too near. An end can only be brought forward.
        /// </summary>
        public void EndAt(Frame frame) => Check(tkw_relay_end_at(Handle, frame.Raw));

        /// <summary>
        /// Tells every client that the relay is stopping, and admits no more clients. Update once more afterwards.
        /// </summary>
        public void ShutDown() => Check(tkw_relay_shut_down(Handle));

        private void Decide(tkw_digest id, uint decision, uint code) =>
            Check(tkw_relay_decide(Handle, &id, decision, code));
    }
}
