#nullable enable
using System;
using Tickwire.StateSync;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>Moves its transform along a replica's smoothed path, at whatever rate the game is drawn.</summary>
    [DisallowMultipleComponent]
    public sealed class ReplicaTransform : MonoBehaviour
    {
        private ReplicaTable? _table;
        private Func<Instant>? _clock;

        /// <summary>
        /// Raised when the replica that it was showing is no longer there. The transform stays where it was.
        /// </summary>
        public event Action<ReplicaTransform>? Vanished;

        /// <summary>Where the replica's x and y lie in the scene. Its sender converts with the same.</summary>
        [field: SerializeField]
        public WorldPlane Plane { get; set; }

        /// <summary>The replica's id.</summary>
        public uint Id { get; private set; }

        /// <summary>Whether the replica was there at the last update.</summary>
        public bool IsPresent { get; private set; }

        /// <summary>
        /// Follows a replica, which need not exist yet. <paramref name="clock"/> gives the time that all machines
        /// share.
        /// </summary>
        public void Follow(ReplicaTable table, uint id, Func<Instant> clock)
        {
            (_table, Id, _clock, IsPresent) = (table, id, clock, false);
            LateUpdate();
        }

        private void LateUpdate()
        {
            if (_table is { IsDisposed: false } && _clock is not null && _table.TryGet(Id, _clock(), out var replica))
            {
                IsPresent = true;
                var motion = replica.Motion;
                transform.SetPositionAndRotation(motion.Position.ToVector3(Plane),
                    motion.Orientation.ToQuaternion(Plane));
            }
            else if (IsPresent)
            {
                IsPresent = false;
                Vanished?.Invoke(this);
            }
        }
    }
}
