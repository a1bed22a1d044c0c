using System;
using System.IO;
using System.Net;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>The system must allow user and network namespaces.</summary>
    internal static class RoamingTests
    {
        private const string IPv4 = "192.0.2.1", IPv6 = "2001:db8::1";

        public static void APhoneFollowsItsRelaysNameOntoANetworkWithOnlyIPv6AndBack()
        {
            using var child = new Child();
            child.Call("unshare --map-root-user --net --mount", Roam, child.Folder);
        }

        /// <summary>Its network is its own, and has only a loopback interface.</summary>
        private static void Roam(string folder)
        {
            using var system = new Child();
            var hosts = Path.Combine(folder, "hosts");
            void Move(string from, string to) =>
                system.Shell($"ip addr del {from} dev lo; ip addr add {to} dev lo; echo {to} relay.test >{hosts}");
            system.Shell($@"ip link set lo up; ip addr add {IPv4} dev lo
                echo {IPv4} relay.test >{hosts}; mount --bind {hosts} /etc/hosts");

            using var relay = new UdpHostTransport("[::]:7777");
            using UdpTransport client = new("relay.test:7777"), direct = new("relay.test:7777");
            using var node = UdpHostTransport.ToJoin("relay.test:7777", out var host);
            void EchoFrom(string address, byte round)
            {
                var (sent, heard) = (new[] { round }, new bool[3]);
                Eventually(() =>
                {
                    client.Send(sent);
                    direct.Send(sent);
                    node.Send(sent, host);
                    while (relay.TryReceive(out var packet, out var from))
                    {
                        True(packet[0] != round || from.ToEndPoint()!.Address.Equals(IPAddress.Parse(address)));
                        relay.Send(packet, from);
                    }
                    heard[0] |= client.TryReceive(out var echo) && echo[0] == round;
                    heard[1] |= direct.TryReceive(out echo, out var peer) && echo[0] == round && peer is null;
                    heard[2] |= node.TryReceive(out echo, out var sender) && echo[0] == round && sender == host;
                }, () => Array.TrueForAll(heard, it => it));
            }
            EchoFrom(IPv4, 1);
            Move($"{IPv4}/32", IPv6);
            EchoFrom(IPv6, 2);
            Move($"{IPv6}/128", IPv4);
            EchoFrom(IPv4, 3);
        }
    }
}
