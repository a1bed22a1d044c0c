using System;
using System.Collections.Generic;
using Tickwire.Actions;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class ActionTests
    {
        private const int Swing = 0, Cast = 1;

        public static void ActionsArePredictedRefusedAndVerified()
        {
            using var duel = new Duel();
            duel.Run();
            var id = duel.Client.Id!.Value;
            Equal(id, duel.Server.GetClientAt(0));
            Equal(ActionPolicy.Verify, duel.Client.GetPolicy(Cast));
            True(duel.Client.TryGetPeer(id, out var peer) && Decode(peer.CopyStatusTo(new byte[8])) == "mage");

            duel.Client.Act(duel.Now, Swing, Encode("cheat"));
            Equal("Save|Start cheat|Refused 9|Load saved", duel.Run());
            duel.Client.Act(duel.Now, Cast, Encode("fire"));
            Equal("Confirmed|Start FIRE", duel.Run());
            Equal(Fixed.Half, duel.Timing.GetProgress(duel.Timing.Shown + TimeSpan.FromMilliseconds(250)));
            duel.Server.Act(duel.Now, Swing, Encode("quake"));
            Equal("Start quake", duel.Run());

            var packet = new byte[3 + ActionClient.DatagramOverheadBytes];
            var datagram = duel.Client.WriteDatagram(ActionServer.Id, Encode("pdu"), packet);
            var receipt = duel.Server.HandlePacket(duel.Now, Duel.Address, datagram);
            Equal((ReceiptKind.Datagram, id, "pdu"), (receipt.Kind, receipt.Sender, Decode(receipt.Bytes)));
            datagram = duel.Server.WriteDatagram(id, Encode("udp"), packet, out var to);
            receipt = duel.Client.HandlePacket(duel.Now, datagram);
            Equal((Duel.Address, Duel.Address, "udp"), (to, duel.Server.GetAddress(id), Decode(receipt.Bytes)));
            duel.Server.Kick(id);
            Equal("Closed Kicked: removed by the server", duel.Run());
        }

        public static void ClocksAndListsAreSharedUntilAClientLeaves()
        {
            using var duel = new Duel();
            duel.Run();
            var id = duel.Client.Id!.Value;
            Near(duel.Now.Microseconds, duel.Client.GetServerTime(duel.Now).Microseconds, 20_000);
            Near(duel.Now.Microseconds, duel.Server.GetClientTime(id, duel.Now).Microseconds, 20_000);
            Equal((TimeSpan.Zero, TimeSpan.Zero), (duel.Client.Clock.Jitter, duel.Server.GetClock(id).Jitter));
            True(duel.Client.TryGetPeerAt(0, out var peer) && peer.Id == id);
            Near(0, peer.ClockOffset.TotalMilliseconds, 20);
            Equal(TimeSpan.FromMilliseconds(-2), new ActionPeer(new() { clock_offset = -2000 }).ClockOffset);
            True(duel.Server.IsListed(id, ClientList.Global, id) && !duel.Server.IsListed(id, ClientList.Local, id));
            Fails(ErrorCode.NotFound, () => duel.Server.SetListed(id, ClientList.Local, member: 7, isListed: true));
            duel.Client.Leave(duel.Now);
            Equal("Closed Quit: the client left", duel.Run());
            Equal(null, duel.Server.GetClientAt(0));
        }

        public static void AServerScreensAndTakesAClientBack()
        {
            using var duel = new Duel();
            duel.Restart(new ActionClientConfig(5) { Ticket = Encode("forged") });
            Says("Closed Ticket", duel.Run());
            Equal(403u, duel.Client.RefusalCode);
            duel.Restart(new ActionClientConfig(5) { ServerKey = ServerPrivateKey.Generate().PublicKey });
            Says("Closed ServerKey", duel.Run());
            duel.Restart(new ActionClientConfig(5) { ServerKey = duel.Server.PublicKey });
            Says("Connected", duel.Run());
            duel.Restart(new ActionClientConfig(5) { ResumeToken = duel.Client.GetResumeToken() });
            Says("Connected", duel.Run());
            Equal(ActionEventKind.Returned, duel.LastOnServer);
        }

        public static void AServerAsksForTokens()
        {
            var backend = TokenKey.Generate(number: 0);
            using var duel = new Duel(new ActionServerConfig { Name = "pit", TokenKeys = new[] { backend } });
            Says("Closed Token", duel.Run());
            var claims = new TokenClaims("pit", "ann", DateTimeOffset.UnixEpoch.AddHours(1));
            duel.Server.SetUnixTime(duel.Now, DateTimeOffset.UnixEpoch);
            duel.Restart(new ActionClientConfig(5) { Token = backend.Mint(claims) });
            Says("Connected", duel.Run());
            Equal((duel.Client.Id!.Value, "ann"), duel.Admitted);
        }

        public static void BadRulesAreNamed() =>
            Says("kind_count", Fails(ErrorCode.Config,
                () => _ = new ActionServer(new ActionRules(gameId: 1, kinds: new ActionKind[257]))));

        private sealed class Duel : IDisposable
        {
            public static readonly PeerAddress Address = PeerAddress.FromLink(9);

            private readonly List<string> _heard = new();

            public Duel(ActionServerConfig? config = null)
            {
                Server = new ActionServer(Rules(), config ?? new ActionServerConfig());
                Client = new ActionClient(Rules(), new ActionClientConfig(stateBytes: 5));
                // Neither may point into the rules any longer.
                GC.Collect();
            }

            public ActionServer Server { get; }

            public ActionClient Client { get; private set; }

            public ActionEventKind LastOnServer { get; private set; }

            public (uint Client, string? Player) Admitted { get; private set; }

            public Instant Now { get; private set; } = Ms(1000);

            public ActionTiming Timing { get; private set; }

            /// <summary>Plays two seconds, and gives what the client heard.</summary>
            public string Run()
            {
                _heard.Clear();
                for (var turn = 0; turn < 200; turn++)
                {
                    while (Client.TryPollEvent(Now, out var news))
                    {
                        Hear(news);
                    }
                    while (Client.TryPollTransmit(Now, out var packet, out _))
                    {
                        Screen(packet);
                    }
                    while (Server.TryPollEvent(Now, out var news))
                    {
                        Judge(news);
                    }
                    while (Server.TryPollTransmit(Now, out var packet, out _))
                    {
                        Client.HandlePacket(Now, packet);
                    }
                    Now += TimeSpan.FromMilliseconds(10);
                }
                return string.Join("|", _heard);
            }

            public void Restart(ActionClientConfig config)
            {
                Client.Dispose();
                Client = new ActionClient(Rules(), config);
            }

            public void Dispose()
            {
                Server.Dispose();
                Client.Dispose();
            }

            private static ActionRules Rules() => new(1,
                new ActionKind(ActionPolicy.Predict, TimeSpan.FromMilliseconds(300)),
                new ActionKind(ActionPolicy.Verify, TimeSpan.FromMilliseconds(500)));

            private void Screen(ReadOnlySpan<byte> packet)
            {
                var receipt = Server.ScreenPacket(Now, Address, packet, out var applicant);
                if (receipt.Kind == ReceiptKind.Admitted)
                {
                    Admitted = (receipt.Sender, applicant.Claims?.Player);
                }
                else if (receipt.Kind == ReceiptKind.Applicant && applicant.CopyTicketTo(new byte[8]).IsEmpty)
                {
                    Server.Admit(applicant.Id);
                }
                else if (receipt.Kind == ReceiptKind.Applicant)
                {
                    Server.Refuse(applicant.Id, code: 403);
                }
            }

            private void Hear(in ActionEvent news)
            {
                if (news.Kind == ActionEventKind.Save)
                {
                    Encode("saved").CopyTo(news.Buffer);
                }
                Timing = news.Kind == ActionEventKind.Start ? news.Timing : Timing;
                _heard.Add(news.Kind switch
                {
                    ActionEventKind.Start or ActionEventKind.Load => $"{news.Kind} {Decode(news.Bytes)}",
                    ActionEventKind.Refused => $"Refused {news.Code}",
                    ActionEventKind.Closed => $"Closed {news.Reason}: {news.DescribeReason()}",
                    _ => news.Kind.ToString(),
                });
            }

            private void Judge(in ActionEvent news)
            {
                LastOnServer = news.Kind;
                if (news.Kind == ActionEventKind.Joined)
                {
                    Server.SetStatus(news.Client, Encode("mage"));
                }
                else if (news.Kind == ActionEventKind.Request && news.ActionKind == Swing)
                {
                    Server.Refuse(Now, news.Client, code: 9);
                }
                else if (news.Kind == ActionEventKind.Request)
                {
                    Server.Amend(Now, news.Client, Encode("FIRE"));
                }
            }
        }
    }
}
