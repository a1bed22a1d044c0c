using System;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class UdpTests
    {
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

        private static IPEndPoint AnyPort => new(IPAddress.Loopback, 0);

        public static void PacketsOfEverySizeGoBothWays()
        {
            using var host = new UdpHostTransport(AnyPort);
            using var client = new UdpTransport($"localhost:{host.LocalEndPoint.Port}");
            True(!client.TryReceive(out _) && !host.TryReceive(out _, out _));
            foreach (var length in new[] { 1, Packets.MaxBytes })
            {
                var from = Echo(host, client, Enumerable.Range(1, length).Select(index => (byte)index).ToArray());
                Equal(client.LocalEndPoint, from.ToEndPoint());
            }
            Throws<ArgumentException>(() => client.Send(new byte[5000]));
        }

        public static void AHostTellsItsClientsApartWithLittleOrNoGarbage()
        {
            using var host = new UdpHostTransport("127.0.0.1:0");
            using UdpTransport first = new(host.OwnEndPoint), second = new(host.OwnEndPoint);
            var (sent, expected) = (new byte[20], PeerAddress.FromEndPoint(second.LocalEndPoint));
            void Exchange() => True(Echo(host, first, sent) != expected && Echo(host, second, sent) == expected);
            Action exchange = Exchange;
            exchange();
            // Mono's own receive makes a SocketAddress.
            var allowed = Child.IsMono ? 96 : 0;
            Near(0, Allocated(exchange) / 2.0, allowed);
        }

        public static void AClientKeepsOtherPlayersPacketsApartFromItsHosts()
        {
            using UdpHostTransport host = new(AnyPort), other = new(AnyPort);
            using var client = new UdpTransport(host.LocalEndPoint);
            var (sent, otherAddress) = (new byte[] { 1 }, PeerAddress.FromEndPoint(other.LocalEndPoint));
            client.Send(sent, otherAddress);
            other.Wait(Patience);
            True(other.TryReceive(out _, out var from) && from == Echo(host, client, sent));
            Equal(IPAddress.Loopback, client.LocalEndPoint.Address);

            foreach (var (sender, expected) in new[] { (other, otherAddress), (host, default(PeerAddress?)) })
            {
                sender.Send(sent, from);
                client.Wait(Patience);
                True(client.TryReceive(out _, out var peer) && peer == expected);
            }
            other.Send(sent, from);
            client.Wait(Patience);
            True(!client.TryReceive(out _));

            // Neither can be sent to from this socket.
            var otherFamily = new IPEndPoint(IPAddress.IPv6Loopback, other.LocalEndPoint.Port);
            client.Send(sent, PeerAddress.FromEndPoint(otherFamily));
            client.Send(sent, PeerAddress.FromLink(1));
            Equal((SocketError.Success, from), (client.LastError, Echo(host, client, sent)));
        }

        public static void AnIPv6HostServesIPv4Too()
        {
            using var host = new UdpHostTransport("[::ffff:127.0.0.1]:0");
            using var client = new UdpTransport($"127.0.0.1:{host.LocalEndPoint.Port}");
            Equal(client.LocalEndPoint, Echo(host, client, new byte[] { 1 }).ToEndPoint());
        }

        public static void IPv6AddressesSurviveTheSystemsForm()
        {
            var endPoint = new IPEndPoint(IPAddress.Parse("fe80::1:2%3"), 9);
            var reused = new ReusedEndPoint(new IPEndPoint(IPAddress.IPv6Loopback, 1));
            reused.Create(endPoint.Serialize());
            Equal(endPoint, reused.Peer.ToEndPoint());
            reused.Peer = PeerAddress.FromEndPoint(endPoint = new IPEndPoint(IPAddress.Parse("fe80::7%5"), 300));
            Equal(endPoint, endPoint.Create(reused.Serialize()));
        }

        public static void APortThatIsTakenIsRefused()
        {
            using var host = new UdpHostTransport(AnyPort);
            var error = Throws<SocketException>(() => _ = new UdpHostTransport(host.LocalEndPoint));
            Equal(SocketError.AddressAlreadyInUse, error.SocketErrorCode);
        }

        // Sending then fails as it does on iOS, after the app was suspended.
        public static void ASocketThatTheSystemShutDownIsReplaced()
        {
            using var host = new UdpHostTransport(AnyPort);
            using var client = new UdpTransport(host.LocalEndPoint);
            var (sent, address) = (new byte[] { 1 }, host.LocalEndPoint);
            client.Socket.Current!.Shutdown(SocketShutdown.Send);
            client.Send(sent);
            True(client.LastError != SocketError.Success);
            var from = Echo(host, client, sent);

            host.Socket.Current!.Connect(client.LocalEndPoint);
            host.Socket.Current.Shutdown(SocketShutdown.Send);
            host.Send(sent, from);
            True(host.LastError != SocketError.Success && !host.TryReceive(out _, out _));
            Equal((from, address), (Echo(host, client, sent), host.LocalEndPoint));
            host.Dispose();
            Throws<ObjectDisposedException>(() => host.Send(sent, from));
        }

        public static void ARefusalDoesNotEndTheSocket()
        {
            // A socket that is connected elsewhere keeps its port, and the system refuses the client's packets.
            using var elsewhere = new UdpHostTransport(AnyPort);
            using var host = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp);
            host.Bind(AnyPort);
            host.Connect(elsewhere.LocalEndPoint);
            using var client = new UdpTransport((IPEndPoint)host.LocalEndPoint);
            client.Send(new byte[] { 1 });
            for (var clock = Stopwatch.StartNew(); client.LastError == SocketError.Success;)
            {
                True(!client.TryReceive(out _) && clock.Elapsed < Patience);
            }
            True(client.LastError is SocketError.ConnectionRefused or SocketError.ConnectionReset);

            host.Connect(client.LocalEndPoint);
            host.Send(new byte[] { 2 });
            client.Wait(Patience);
            True(client.TryReceive(out var packet) && packet[0] == 2 && client.LastError == SocketError.Success);
            client.Send(new byte[] { 3 });
            host.ReceiveTimeout = (int)Patience.TotalMilliseconds;
            Equal(1, host.Receive(new byte[8]));
        }

        public static void AddressesAreParsedOrNamed()
        {
            Equal(("relay.example", 7777), HostAndPort.Split(" relay.example:7777\n", isListener: false));
            Equal(("::1", 1), HostAndPort.Split("[::1]:1", isListener: false));
            foreach (var bad in new[] { "", "host", "7777", ":1", "host:", "host:0", "host:65536", "::1:7",
                "tcp://host:1" })
            {
                Says("HOST:PORT", Throws<FormatException>(() => HostAndPort.Split(bad, isListener: false)).Message);
            }
            var endPoint = new IPEndPoint(IPAddress.Parse("fe80::1%3"), 9);
            Equal(endPoint, PeerAddress.FromEndPoint(endPoint).ToEndPoint());
            True(PeerAddress.FromLink(1) != PeerAddress.FromLink(2)
                && PeerAddress.FromLink(1) == PeerAddress.FromLink(1));
        }

        /// <summary>Sends a packet there and back, and gives the address that the host saw.</summary>
        private static PeerAddress Echo(UdpHostTransport host, UdpTransport client, byte[] sent)
        {
            client.Send(sent);
            host.Wait(Patience);
            True(host.TryReceive(out var packet, out var from));
            host.Send(packet, from);
            client.Wait(Patience);
            True(client.TryReceive(out packet) && packet.SequenceEqual(sent));
            return from;
        }
    }
}
