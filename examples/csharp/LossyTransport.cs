using System;
using Tickwire;

namespace Planes
{
    /// <summary>Loses a share of the packets each way, on purpose.</summary>
    internal sealed class LossyTransport : IDirectTransport, IClusterTransport
    {
        private readonly IClusterTransport _inner;
        private readonly double _loss;

        public LossyTransport(IClusterTransport inner, double loss) => (_inner, _loss) = (inner, loss);

        // Only --direct uses it, and only over UDP.
        private IDirectTransport Direct => (IDirectTransport)_inner;

        public void Send(ReadOnlySpan<byte> packet)
        {
            if (Survives())
            {
                _inner.Send(packet);
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> packet)
        {
            while (_inner.TryReceive(out packet))
            {
                if (Survives())
                {
                    return true;
                }
            }
            return false;
        }

        public void Send(ReadOnlySpan<byte> packet, PeerAddress peer)
        {
            if (Survives())
            {
                Direct.Send(packet, peer);
            }
        }

        public bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress? peer)
        {
            while (Direct.TryReceive(out packet, out peer))
            {
                if (Survives())
                {
                    return true;
                }
            }
            return false;
        }

        public void Follow(string? node) => _inner.Follow(node);

        private bool Survives() => Random.Shared.NextDouble() >= _loss;
    }
}
