using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using Tickwire.FrameSync;
using Tickwire.Replication;
using Tickwire.Unity;
using UnityEngine;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>TCP and WebSocket, on <c>tickwire relay</c>.</summary>
    internal static class StreamTests
    {
        public static void RunnersChooseTheirTransportsAgreeAndSayGoodbye()
        {
            using var relay = new RelayProcess();
            var addresses = new[] { relay.Udp, $"tcp://{relay.Tcp}", $" WS://{relay.Tcp}/a?b\n", $"ws://{relay.Tcp}" };
            var players = addresses.Select((it, index) => new Player(it, joins: index == 3)).ToArray();
            Equal("UdpTransport TcpTransport WebSocketTransport WebSocketTransport",
                string.Join(" ", players.Select(it => it.Runner.Transport!.GetType().Name)));
            Agree(players);
            Equal(4, RoomDirectoryTests.List(addresses[2]).Single().Players);

            players[1].Runner.Disconnect();
            players[2].Runner.Disconnect();
            // The room's timeout is an hour.
            Eventually(players[0].Update + players[3].Update,
                () => RoomDirectoryTests.List(relay.Tcp).Single().Players == 2);
            Array.ForEach(players, it => it.Runner.Disconnect());
        }

        public static void ABrokenConnectionIsMadeAgainAndTheSeatIsKept()
        {
            using var relay = new RelayProcess();
            var proxy = new Socat(relay.Tcp);
            using var player = new Player($"ws://127.0.0.1:{proxy.Port}");
            var transport = (WebSocketTransport)player.Runner.Transport!;
            using (proxy)
            {
                Agree(player);
            }
            Eventually(player.Update, () => !transport.IsConnected && transport.LastError is not null);
            using var next = new Socat(relay.Tcp, proxy.Port);
            Eventually(player.Update, () => transport.IsConnected);
            Agree(player);
            Equal((null, 0), (transport.LastError, player.Runner.Session!.Seats.First));
        }

        public static void AHiddenTabsTicksAloneKeepARunnerPlaying()
        {
            using var relay = new RelayProcess();
            var tick = typeof(HiddenTab).GetMethod("Raise", BindingFlags.NonPublic | BindingFlags.Static);
            using var player = new Player($"ws://{relay.Tcp}");
            player.Update = () => tick.Invoke(null, null);
            Agree(player);
        }

        public static void TlsNeedsACertificateThatIsTrustedAndHasTheHostsName()
        {
            using var relay = new RelayProcess();
            using var child = new Child();
            const string New = "openssl req -x509 -newkey rsa:2048 -nodes -days 2";
            // The first is where .NET finds the roots on Linux, and the second where Mono does.
            var trusting = $"SSL_CERT_FILE={child.Folder}/root.pem XDG_CONFIG_HOME={child.Folder}";
            child.Shell($@"{New} -subj /CN=root -keyout root.key -out root.pem
                {New} -subj /CN=localhost -keyout site.key -out site.pem -CA root.pem -CAkey root.key \
                    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false
                mkdir -p .mono/new-certs/Trust
                cp root.pem .mono/new-certs/Trust/$(openssl x509 -hash -noout -in root.pem).0");
            string Through(string environment, Action<string> part, string host)
            {
                using var proxy = new Socat(relay.Tcp, certificate: $"{child.Folder}/site");
                return child.Call(environment, part, $"wss://{host}:{proxy.Port}");
            }
            Equal("agreed", Through(trusting, Play, "localhost"));
            Equal("listed", Through(trusting, List, "localhost"));
            Says("certificate for localhost that is trusted", Through("", List, "localhost"));
            Says("certificate for 127.0.0.1 that is trusted", Through(trusting, List, "127.0.0.1"));
        }

        public static void AServerThatIsNoRelayIsNamed()
        {
            using var server = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            server.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            server.Listen(1);
            foreach (var (scheme, answer, cause) in new[]
            {
                ("ws", "HTTP/1.1 502 Bad Gateway\r\n\r\n", "\"HTTP/1.1 502 Bad Gateway\""),
                ("ws", "HTTP/1.1 101 Switching\r\nSec-WebSocket-Accept: a\r\n\r\n", "did not open a WebSocket"),
                ("ws", new string('\a', 20_000), "It answered \"\""),
                ("wss", "HTTP/1.1 400 Bad Request\r\n\r\n", "TLS failed"),
                ("tcp", "HTTP/1.1 400 Bad Request\r\n\r\n", "did not answer as a relay"),
            })
            {
                var asking = RoomDirectory.ListAsync($"{scheme}://{server.LocalEndPoint}");
                using var client = server.Accept();
                client.Receive(new byte[4096]);
                client.Send(Encode(answer));
                client.Shutdown(SocketShutdown.Send);
                Says(cause, Throws<IOException>(() => asking.GetAwaiter().GetResult()).Message);
            }
        }

        public static void AddressesAreParsedOrNamed()
        {
            var address = StreamAddress.Parse("wss://relay.example/play?a=b");
            Equal(("relay.example", 443, "/play?a=b"), (address.Host, address.Port, address.Url!.PathAndQuery));
            address = StreamAddress.Parse("ws://[::1]");
            Equal((IPAddress.IPv6Loopback, 80), (IPAddress.Parse(address.Host), address.Port));
            foreach (var bad in new[] { "ws://", "ws://a:0", "ws://a:65536", "ws://a#b", "tcp://a", "https://a", "a" })
            {
                Says("HOST", Throws<FormatException>(() => Transports.Connect(bad)).Message);
            }
            foreach (var keyed in new[] { "ws://ab@127.0.0.1", "tcp://ab@127.0.0.1:1", "ab@127.0.0.1:1" })
            {
                Says("TakeFrom", Throws<FormatException>(() => Transports.Connect(keyed)).Message);
            }
            Throws<FormatException>(() => _ = new WebSocketTransport("127.0.0.1:1"));
            Throws<FormatException>(() => _ = new TcpTransport("ws://127.0.0.1:1"));
            var rules = new ReplicationRules(1, new Vec3(9, 9, 0), new ObjectKind(topSpeed: 1, radius: 1));
            Says("use UDP", Throws<FormatException>(() => _ = new ReplicationClient(rules, "ws://127.0.0.1")).Message);
        }

        /// <summary>Plays until all of them have heard that they agree on one new checkpoint.</summary>
        public static void ARunnerPinsTheKeyInAnAddress()
        {
            using var relay = new RelayProcess();
            var stranger = ServerPrivateKey.Generate().PublicKey;
            var (udp, webSocket) = ($"{stranger}@{relay.Udp}", $"ws://{stranger}@{relay.Tcp}/a@b");
            foreach (var (address, joins) in new[] { (udp, false), (udp, true), (webSocket, true) })
            {
                using var player = new Player(address, joins: joins);
                Eventually(player.Update, () => player.Runner.Session!.Status.Kind == SessionStatusKind.Closed);
                Equal(Refusal.RelayKey, player.Runner.Session!.Status.Refusal);
            }
        }

        internal static void Agree(params Player[] players)
        {
            Array.ForEach(players, it => it.Agreed.Clear());
            Eventually(() => Array.ForEach(players, it => it.Update()),
                () => players[0].Agreed.Any(news => players.All(it => it.Agreed.Contains(news))));
        }

        private static void Play(string address)
        {
            using var player = new Player(address);
            Agree(player);
            Console.WriteLine("agreed");
        }

        private static void List(string address)
        {
            try
            {
                RoomDirectoryTests.List(address);
                Console.WriteLine("listed");
            }
            catch (IOException error)
            {
                Console.WriteLine(error.Message);
            }
        }

        internal sealed class Player : IDisposable
        {
            public Player(string address, SessionConfig? config = null, bool joins = false)
            {
                config ??= new SessionConfig();
                Update = UnityTests.Message(Runner, "Update");
                Runner.EventReceived += news =>
                {
                    True(news.Kind != SessionEventKind.Desync);
                    _ = news.Kind == SessionEventKind.Agreed && Agreed.Add((news.Frame, news.Digest));
                };
                if (joins)
                {
                    Runner.Join(address, new Tally(), Room(), new NodeConfig { Session = config });
                }
                else
                {
                    Runner.Connect(address, new Tally(), Room(), config);
                }
            }

            public SessionRunner Runner { get; } = new GameObject().AddComponent<SessionRunner>();

            public HashSet<(Frame, Digest)> Agreed { get; } = new();

            public Action Update { get; set; }

            public static RoomConfig Room()
            {
                var room = Tally.Room();
                (room.Seats, room.TickRate, room.Timeout) = (6, 60, TimeSpan.FromHours(1));
                return room;
            }

            public void Dispose() => Runner.Disconnect();
        }
    }
}
