using System;
using Planes;
using Tickwire.FrameSync;
using Tickwire.Unity;
using UnityEngine;
using static Tickwire.Tests.Assert;
using static Tickwire.Tests.UnityTests;

namespace Tickwire.Tests
{
    internal static class SecurityTests
    {
        private static readonly DateTimeOffset Noon = new(2030, 1, 1, 12, 0, 0, TimeSpan.Zero);

        public static void KeysAreTextAndSecretsStayOutOfLogs()
        {
            // From RFC 7748, section 6.1.
            const string Secret = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
            const string Public = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a";
            var key = new ServerPrivateKey(ServerPrivateKey.Parse(Secret + "\n").ToArray());
            Equal((Secret, Public), (key.ToSecretText(), key.PublicKey.ToString()));
            Equal(key.PublicKey, new ServerPublicKey(ServerPublicKey.Parse(Public).ToArray()));
            True(!key.PublicKey.Equals(ServerPrivateKey.Generate().PublicKey));
            var backend = TokenKey.Parse($"7:{Secret}");
            Equal((7, new TokenKey(7, key.ToArray()).ToSecretText()), (backend.Number, backend.ToSecretText()));
            True(!$"{key} {backend}".Contains(Secret[..8], StringComparison.Ordinal));
            Fails(ErrorCode.NotAKey, () => ServerPublicKey.Parse(Public[1..]));
            Throws<ArgumentException>(() => _ = new ServerPublicKey(new byte[31]));
            Fails(ErrorCode.Entropy, () => _ = new Session(Dogfight.Room(), new SessionConfig(), new byte[32]));
            Says("needs a key", Fails(ErrorCode.Credentials,
                () => new SessionConfig { Security = SecurityMode.Tagged }.Check(Dogfight.Room())));
        }

        public static void ASocketMustEncryptAndAPinMustMatch()
        {
            using var relay = new LoopbackRelay();
            Refusal Join(SessionConfig config)
            {
                using var session = new Session(Dogfight.Room(), config);
                using var socket = new UdpTransport(relay.Address);
                relay.RunUntil(() => session.Update(relay.Now, new Dogfight(), socket),
                    () => session.Status.Kind != SessionStatusKind.Connecting);
                return session.Status.Refusal;
            }
            Equal(Refusal.None, Join(new SessionConfig { RelayKey = relay.Relay.PublicKey }));
            Equal(Refusal.RelayKey, Join(new SessionConfig { RelayKey = ServerPrivateKey.Generate().PublicKey }));
            Equal(Refusal.Security, Join(new SessionConfig { Security = SecurityMode.Plain }));
        }

        public static void ATokenOpensOneRoomForATime()
        {
            var (backend, key) = (TokenKey.Generate(number: 1), ServerPrivateKey.Generate());
            var config = new RelayConfig { Name = "lake", PrivateKey = key, TokenKeys = new[] { backend } };
            using var network = new Network(config: config);
            network.Relay.SetUnixTime(network.Now, Noon);
            TokenClaims? seen = null;
            network.Screen = (packet, from) =>
            {
                if (network.Relay.ScreenPacket(network.Now, from, packet, out var applicant))
                {
                    seen = applicant.Claims;
                    network.Relay.Admit(applicant.Id);
                }
            };
            Refusal Join(string token)
            {
                var player = network.Join(new SessionConfig { Token = token });
                network.RunUntil(() => !player.Is(SessionStatusKind.Connecting));
                return player.Session.Status.Refusal;
            }
            var later = Noon.AddHours(1);
            Equal(Refusal.Token, Join(""));
            Equal(Refusal.TokenExpired, Join(backend.Mint(new TokenClaims("lake", "ann", Noon))));
            Equal(Refusal.TokenRoom, Join(backend.Mint(new TokenClaims("pond", "ann", later))));
            var claims = new TokenClaims("lake", "änn", later) { Seats = 2 };
            Equal(Refusal.None, Join(backend.Mint(claims, key.PublicKey)));
            Equal(("lake", "änn", later, 2), (seen!.Room, seen.Player, seen.ExpiresAt, seen.Seats));
        }

        public static void ARunnerTellsItsRelayTheDate()
        {
            var (holder, backend) = (new GameObject(), TokenKey.Generate(number: 0));
            var (host, guest) = (holder.AddComponent<RelayRunner>(), holder.AddComponent<SessionRunner>());
            var config = new RelayConfig { TokenKeys = new[] { backend } };
            var address = host.Listen("127.0.0.1:0", Dogfight.Room(), config);
            var token = backend.Mint(new TokenClaims("", "ann", DateTimeOffset.MaxValue), host.Relay!.PublicKey);
            guest.Connect(address, new Dogfight(), Dogfight.Room(), new SessionConfig { Token = token });
            Eventually(Message(host, "Update") + Message(guest, "Update"),
                () => guest.Session!.Status.Kind != SessionStatusKind.Connecting);
            Equal(CloseReason.None, guest.Session!.Status.CloseReason);
            guest.Disconnect();
            host.ShutDown();
        }
    }
}
