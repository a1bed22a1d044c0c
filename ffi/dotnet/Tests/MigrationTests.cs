using System;
using System.Collections.Generic;
using System.Linq;
using Tickwire.FrameSync;
using Tickwire.Unity;
using UnityEngine;
using static Tickwire.Tests.Assert;
using static Tickwire.Tests.UnityTests;

namespace Tickwire.Tests
{
    internal static class MigrationTests
    {
        public static void TheOthersPlayOnWhenTheHostIsKilled()
        {
            using var party = new Party();
            var (host, rest) = (party.Players[0], party.Players.Skip(1).ToArray());
            host.Runner.Node!.Relay!.SendCommand(Encode("buy"));
            party.Run(seconds: 1);
            Equal((host.Seat, 3), (rest[0].Session.Roster.Host, rest[0].Session.Roster.Heirs.Count));

            var session = host.Session;
            host.Runner.Node.Dispose();
            Throws<ObjectDisposedException>(() => _ = session.Frame);
            var heir = party.Agree(rest);
            foreach (var player in rest)
            {
                Equal($"silent True, host {heir.Seat}, silent False", player.Story);
                Equal(player == heir, player.Runner.Node!.Host is null);
            }
        }

        public static void AHostThatWasCutOffIsRewoundAndGetsItsSeatBack()
        {
            using var party = new Party();
            var (host, seat) = (party.Players[0], party.Players[0].Seat);
            var relay = host.Runner.Node!.Relay!;
            host.IsCutOff = true;
            party.Agree(party.Players.Skip(1).ToArray());
            host.IsCutOff = false;
            party.Agree(party.Players.ToArray());
            Says("rewound", host.Story);
            Equal((seat, null), (host.Seat, host.Runner.Node.Relay));
            Fails(ErrorCode.NotNow, relay.End);
        }

        public static void RunnersOnUdpPlayOnWhenTheHostIsDisabled()
        {
            using var party = new Party(isOnUdp: true);
            Message(party.Players[0].Runner, "OnDisable")();
            Equal(null, party.Players[0].Runner.Node);
            party.Agree(party.Players.Skip(1).ToArray());
        }

        public static void ANodeScreensItsNewcomersAndKeepsTheLoopToItself()
        {
            var (first, second, now) = (PeerAddress.FromLink(0), PeerAddress.FromLink(1), Ms(1000));
            var follower = new NodeConfig { MayHost = false };
            using var host = new Node(Tally.Room(), host: null, new NodeConfig(), Seed(0));
            using var guest = new Node(Tally.Room(), first, follower, Seed(1));
            for (; guest.Session.Status.Kind != SessionStatusKind.Closed; now += TimeSpan.FromMilliseconds(10))
            {
                True(now < Ms(5000));
                guest.Advance(now);
                while (guest.TryPollTransmit(now, out var packet, out _))
                {
                    if (host.ScreenPacket(now, second, packet, out var applicant))
                    {
                        host.Relay!.Refuse(applicant.Id, 403);
                    }
                }
                while (host.TryPollTransmit(now, out var packet, out _))
                {
                    guest.HandlePacket(now, first, packet);
                }
            }
            Equal(403u, guest.Session.Status.Value);

            host.Session.Dispose();
            Says("lent this handle", Fails(ErrorCode.Lent, () => host.Session.Advance(now)));
            Throws<ArgumentException>(() => _ = new Node(Tally.Room(), host: null, follower));
            Says("records", Fails(ErrorCode.Config,
                () => _ = new Node(Tally.Room(), first, new NodeConfig { Relay = { Record = true } })));
        }

        /// <summary>Four runners on virtual time, of which the first hosts.</summary>
        private sealed class Party : IDisposable
        {
            private Instant _now = Ms(1000);

            public Party(bool isOnUdp = false)
            {
                var address = "";
                for (var link = 0u; link < 4; link++)
                {
                    var player = new Player(Players, link);
                    var runner = player.Runner;
                    Players.Add(player);
                    runner.Clock = () => _now;
                    runner.Updating += session => session.SetInput(new[] { (byte)(session.Frame.Number / 7 % 5) });
                    if (!isOnUdp)
                    {
                        var host = link == 0 ? default(PeerAddress?) : PeerAddress.FromLink(0);
                        runner.Run(new Node(Tally.Room(), host, new NodeConfig(), Seed(link)), new Tally(), player);
                    }
                    else if (link == 0)
                    {
                        address = runner.Host("127.0.0.1:0", new Tally(), Tally.Room());
                    }
                    else
                    {
                        runner.Join(address, new Tally(), Tally.Room());
                    }
                }
                Agree(Players.ToArray());
            }

            public List<Player> Players { get; } = new();

            public void Run(int seconds)
            {
                for (var end = _now + TimeSpan.FromSeconds(seconds); _now < end; _now += TimeSpan.FromMilliseconds(10))
                {
                    Players.ForEach(player => Message(player.Runner, "Update")());
                }
            }

            /// <summary>Plays on until these have the same state at a new durable frame, and gives their host.</summary>
            public Player Agree(Player[] players)
            {
                var start = players.Max(player => player.Session.Frame.Number) + 40;
                Frame? Shared() => players[0].Checkpoints.Keys.Cast<Frame?>().FirstOrDefault(frame =>
                    frame!.Value.Number > start && players.All(player =>
                        player.Checkpoints.ContainsKey(frame.Value) && player.Session.DurableFrame > frame.Value));
                for (var seconds = 0; Shared() is null; seconds++)
                {
                    True(seconds < 10);
                    Run(seconds: 1);
                }
                Equal(1, players.Select(player => player.Checkpoints[Shared()!.Value]).Distinct().Count());
                return players.Single(player => player.Runner.Node!.Relay is not null);
            }

            public void Dispose() => Players.ForEach(player => player.Runner.Disconnect());
        }

        private sealed class Player : IHostTransport
        {
            private readonly Queue<(byte[] Packet, PeerAddress From)> _inbox = new();
            private readonly List<string> _story = new();
            private readonly List<Player> _all;
            private readonly PeerAddress _address;

            public Player(List<Player> all, uint link)
            {
                (_all, _address) = (all, PeerAddress.FromLink(link));
                Runner.RelaySilent += isSilent => _story.Add($"silent {isSilent}");
                Runner.HostChanged += seat => _story.Add($"host {seat}");
                Runner.Rewound += frame => _story.Add($"rewound {frame}");
                Runner.EventReceived += news =>
                {
                    if (news.Kind == SessionEventKind.Checkpoint)
                    {
                        Checkpoints[news.Frame] = news.Digest;
                    }
                };
            }

            public SessionRunner Runner { get; } = new GameObject().AddComponent<SessionRunner>();

            public Dictionary<Frame, Digest> Checkpoints { get; } = new();

            public bool IsCutOff { get; set; }

            public Session Session => Runner.Session!;

            public int? Seat => Session.Seats.First;

            public string Story => string.Join(", ", _story);

            public void Send(ReadOnlySpan<byte> packet, PeerAddress peer)
            {
                if (!IsCutOff && _all[(int)peer.Link!] is { IsCutOff: false } other)
                {
                    other._inbox.Enqueue((packet.ToArray(), _address));
                }
            }

            public bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress peer)
            {
                var found = _inbox.TryDequeue(out var next);
                packet = next.Packet;
                peer = next.From;
                return found;
            }
        }
    }
}
