#nullable enable
using System;
using System.Collections.Generic;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// Looks a host up again without blocking. Each network may give other addresses: one with only IPv6 makes them up
    /// for a host that has only IPv4.
    /// </summary>
    internal sealed class HostName
    {
        private static readonly TimeSpan Interval = TimeSpan.FromSeconds(1);

        private readonly string _name;
        private Task<IPAddress[]>? _lookUp;
        private Instant _nextLookUp;

        public HostName(string name) => _name = name;

        /// <summary>Gives the addresses of a look-up that has ended, or else starts one if it is time.</summary>
        public IEnumerable<IPAddress> Poll()
        {
            if (_lookUp is { IsCompleted: true } ended)
            {
                _lookUp = null;
                return HostAndPort.InOrder(ended.Result);
            }
            if (_lookUp is null && Instant.Now >= _nextLookUp)
            {
                (_lookUp, _nextLookUp) = (Task.Run(LookUp), Instant.Now + Interval);
            }
            return Array.Empty<IPAddress>();
        }

        private IPAddress[] LookUp()
        {
            try
            {
                return Dns.GetHostAddresses(_name);
            }
            catch (SocketException)
            {
                return Array.Empty<IPAddress>();
            }
        }
    }
}
