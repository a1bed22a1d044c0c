#nullable enable
using System;
using Tickwire.FrameSync;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Actions
{
    public sealed unsafe partial class ActionServer
    {
        /// <summary>The public key, which clients can pin to authenticate this server.</summary>
        public ServerPublicKey PublicKey
        {
            get
            {
                tkw_public_key key;
                Check(tkw_action_server_public_key(Handle, &key));
                return new ServerPublicKey(key);
            }
        }

        /// <summary>
        /// Sets the current time, to check connect tokens' expiry. Until it is set, all tokens count as expired.
        /// </summary>
        public void SetUnixTime(Instant now, DateTimeOffset time) =>
            Check(tkw_action_server_set_unix_time(Handle, now.Raw, UnixSeconds(time)));

        /// <summary>
        /// Like <see cref="HandlePacket"/>, but admits nobody without <see cref="Admit"/>. The applicant is set with
        /// <see cref="ReceiptKind.Applicant"/> and <see cref="ReceiptKind.Admitted"/>.
        /// </summary>
        public Receipt ScreenPacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet, out Applicant applicant)
        {
            var (raw, rawApplicant, address) = (Sized<tkw_receipt>(), Sized<tkw_applicant>(), from.Raw);
            var length = Packets.Copy(packet, _received);
            fixed (byte* start = _received)
            {
                Check(tkw_action_server_screen_packet(Handle, now.Raw, &address, start, length, &raw, &rawApplicant));
                applicant = new Applicant(rawApplicant);
                return new Receipt(raw);
            }
        }

        /// <summary>Admits an applicant when it next asks.</summary>
        public void Admit(Digest applicantId) => Decide(applicantId.Raw, TKW_ADMIT, 0);

        /// <summary>Turns an applicant down when it next asks, with a code of the game's own.</summary>
        public void Refuse(Digest applicantId, uint code) => Decide(applicantId.Raw, TKW_REFUSE, code);

        private void Decide(tkw_digest id, uint decision, uint code) =>
            Check(tkw_action_server_decide(Handle, &id, decision, code));
    }
}
