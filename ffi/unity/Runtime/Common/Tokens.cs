#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>The secret that a backend shares with its servers. <c>ToString</c> does not show it.</summary>
    public sealed unsafe class TokenKey
    {
        internal readonly tkw_token_key Raw;

        /// <summary>The key with this number and these 32 random bytes.</summary>
        public TokenKey(byte number, ReadOnlySpan<byte> secret)
        {
            var raw = new tkw_token_key { number = number };
            *(tkw_entropy*)raw.secret = Exactly<tkw_entropy>(secret, nameof(secret));
            Raw = raw;
        }

        private TokenKey(tkw_token_key raw) => Raw = raw;

        /// <summary>The key's id, which tells the old key from the new during key rotation.</summary>
        public byte Number => (byte)Raw.number;

        /// <summary>A new key from the system's secure generator.</summary>
        public static TokenKey Generate(byte number) => new(number, Entropy());

        /// <summary>Reads 64 hexadecimal digits, after a number and a colon unless the number is 0.</summary>
        /// <exception cref="TickwireException">Its code is <see cref="ErrorCode.NotAKey"/>.</exception>
        public static TokenKey Parse(string text)
        {
            tkw_token_key raw;
            using var digits = new Utf8(text);
            fixed (byte* start = digits)
            {
                Check(tkw_token_key_parse(start, digits.Length, &raw));
            }
            return new TokenKey(raw);
        }

        /// <summary>A connect token, for a client's settings.</summary>
        public string Mint(TokenClaims claims) => Mint(claims, null);

        /// <summary>The same, and its client pins <paramref name="serverKey"/>.</summary>
        public string Mint(TokenClaims claims, ServerPublicKey? serverKey)
        {
            var (raw, rawClaims) = (Raw, NotNull(claims, nameof(claims)).Raw);
            var pin = serverKey?.Raw ?? default;
            var buffer = stackalloc byte[(int)TKW_MAX_TOKEN_BYTES];
            uint length;
            Check(tkw_token_key_mint(&raw, &rawClaims, serverKey is null ? null : &pin, buffer, TKW_MAX_TOKEN_BYTES,
                &length));
            return Text(buffer, length);
        }

        /// <summary>The secret itself, as <see cref="Parse"/> reads it.</summary>
        public string ToSecretText()
        {
            var raw = Raw;
            tkw_text text;
            Check(tkw_token_key_text(&raw, &text));
            return Text(text);
        }
    }

    /// <summary>What a connect token allows. Anyone on the path can read it.</summary>
    public sealed unsafe class TokenClaims
    {
        internal tkw_claims Raw;

        /// <summary>The claims for one seat. The room and the player are up to 64 bytes of UTF-8 each.</summary>
        public TokenClaims(string room, string player, DateTimeOffset expiresAt)
        {
            tkw_claims raw;
            using Utf8 roomText = new(room), playerText = new(player);
            fixed (byte* roomStart = roomText, playerStart = playerText)
            {
                Check(tkw_claims_for(roomStart, roomText.Length, playerStart, playerText.Length, UnixSeconds(expiresAt),
                    &raw));
            }
            Raw = raw;
        }

        internal TokenClaims(tkw_claims raw) => Raw = raw;

        /// <summary>The only room that the token admits to.</summary>
        public string Room
        {
            get
            {
                var raw = Raw;
                return Text(raw.room, raw.room_len);
            }
        }

        /// <summary>The backend's name for the player. A room holds one connection for each.</summary>
        public string Player
        {
            get
            {
                var raw = Raw;
                return Text(raw.player, raw.player_len);
            }
        }

        /// <summary>The second from which it opens nothing. A connection that is open by then stays.</summary>
        public DateTimeOffset ExpiresAt => DateTimeOffset.FromUnixTimeSeconds(
            (long)Math.Min(Raw.expires_at, UnixSeconds(DateTimeOffset.MaxValue)));

        /// <summary>The most seats that the client may take: up to 255. Default 1.</summary>
        public int Seats { get => (int)Raw.seats; set => Raw.seats = Count(value); }

        /// <summary>Whether its digests overrule all others, and it may pause, kick and end. Default false.</summary>
        public bool IsTrusted { get => Raw.is_trusted != 0; set => Raw.is_trusted = Bool(value); }

        /// <summary>Whether <see cref="Room"/> is a queue for quick match, so that it opens any room there.</summary>
        public bool IsQuickMatch { get => Raw.is_quick_match != 0; set => Raw.is_quick_match = Bool(value); }
    }
}

namespace Tickwire.FrameSync
{
    public readonly partial struct Applicant
    {
        /// <summary>What its connect token allows, or null without one. The library has checked it.</summary>
        public TokenClaims? Claims => Raw.has_claims == 0 ? null : new TokenClaims(Raw.claims);
    }
}
