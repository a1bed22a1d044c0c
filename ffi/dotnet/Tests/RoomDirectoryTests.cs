using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class RoomDirectoryTests
    {
        public static void EveryPageOfARelayIsReadWhateverTheNames()
        {
            using var relay = new RelayProcess();
            Equal(0, List(relay.Tcp).Count);
            var room = new RoomConfig(uint.MaxValue, 1, 4) { Mode = RoomMode.Match, Seats = 3, TickRate = 30.5 };
            room.Timeout = TimeSpan.FromHours(1);
            var names = Enumerable.Range(10, 60).Select(number => $"{number} \"é\\\t😀").ToArray();
            var clients = names.Select(name => new Session(room, new SessionConfig { RoomName = name }))
                .Select(session => (Session: session, Socket: new UdpTransport(relay.Udp))).ToList();
            Eventually(() => clients.ForEach(it => it.Session.Update(Instant.Now, new Tally(), it.Socket)),
                () => clients.All(it => it.Session.Status.Kind == SessionStatusKind.Lobby));

            var rooms = List(relay.Tcp);
            Equal(string.Concat(names), string.Concat(rooms.Select(it => it.Name)));
            Equal(string.Concat(names), string.Concat(List($"ws://{relay.Tcp}").Select(it => it.Name)));
            var last = rooms[^1];
            Equal((uint.MaxValue, 30, RoomMode.Match, RoomState.Lobby, 3, 1, 0),
                (last.GameId, last.TickHz, last.Mode, last.State, last.Seats, last.Players, last.Spectators));
            Equal(5000, last.TickFraction);
            foreach (var (session, socket) in clients)
            {
                session.Dispose();
                socket.Dispose();
            }
        }

        public static void FailuresNameTheirCause()
        {
            using var relay = new RelayProcess("--list-rooms no");
            Says("does not list its rooms", Throws<IOException>(() => List(relay.Tcp)).Message);
            Throws<FormatException>(() => List("no port"));

            using var server = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            server.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            var address = server.LocalEndPoint.ToString();
            Says("cannot be reached", Throws<IOException>(() => List(address)).Message);

            server.Listen(1);
            using var cancel = new CancellationTokenSource();
            var asking = RoomDirectory.ListAsync(address, cancel.Token);
            using var silent = server.Accept();
            silent.Receive(new byte[1]);
            cancel.Cancel();
            Throws<OperationCanceledException>(() => asking.GetAwaiter().GetResult());
        }

        public static void ALaterRelayMayAddFieldsAndStates()
        {
            var rooms = Hear(@"{""code"":200,""x"":[{}],""rooms"":[{""name"":""a"",""state"":""new"",""y"":1.5}]}");
            Equal(("a", RoomState.Other), (rooms.Single().Name, rooms[0].State));
            Says("does not end", Throws<IOException>(() => Hear(@"{""code"":200,""has_more"":true}")).Message);
        }

        public static void JsonIsReadWithEveryEscapeAndABoundedDepth()
        {
            Equal("\"\\/\b\f\n\r\té😀", Json.Parse(@" ""\""\\\/\b\f\n\r\t\u00E9\ud83d\ude00"" "));
            var items = (List<object?>)Json.Parse("[ -1.5e1 ,true,false,\nnull]")!;
            Equal((-15.0, true, false, null), ((double)items[0]!, (bool)items[1]!, (bool)items[2]!, items[3]));
            foreach (var bad in new[] { "", "[1,]", "[1 2]", "{,}", "1 1", "\"a", "\"\\u12\"", "\"\\x\"", "nul" })
            {
                Throws<FormatException>(() => Json.Parse(bad));
            }
            Throws<FormatException>(() => Json.Parse(new string('[', 60_000)));
        }

        public static void ADamagedListIsReadOrRefused()
        {
            const string Page =
                @"{""code"":200,""rooms"":[{""name"":""a"",""seats"":4},{""name"":""b""}],""has_more"":false}";
            const string Junk = "{}[]\",:-0e.\\n";
            var (rng, refused) = (new Rng(1), 0);
            for (var round = 0; round < 300; round++)
            {
                var page = Page.ToCharArray();
                page[rng.Next(page.Length)] = Junk[rng.Next(Junk.Length)];
                try
                {
                    True(Hear(new string(page)).Count <= 2);
                }
                catch (IOException)
                {
                    refused++;
                }
            }
            True(refused > 100);
        }

        internal static IReadOnlyList<RoomInfo> List(string address) =>
            RoomDirectory.ListAsync(address).GetAwaiter().GetResult();

        /// <summary>What comes of a server that answers with this page.</summary>
        private static List<RoomInfo> Hear(string page)
        {
            var listing = new RoomListing();
            listing.TakePage(page);
            return listing.Rooms;
        }
    }
}
