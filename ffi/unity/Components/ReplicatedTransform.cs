#nullable enable
using System;
using Tickwire.Actions;
using Tickwire.Replication;
using Tickwire.StateSync;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Sends its transform if this machine moves its object, and otherwise follows the object. It does so after the
    /// game's <c>Update</c>, and before the game's <c>LateUpdate</c>.
    /// </summary>
    [DisallowMultipleComponent]
    [DefaultExecutionOrder(-200)]
    public sealed class ReplicatedTransform : MonoBehaviour
    {
        // Longer than a step of physics, between which a transform stands still.
        private static readonly TimeSpan SpeedWindow = TimeSpan.FromMilliseconds(50);

        private ReplicationRunner? _runner;
        private ReplicationPeer? _sender;
        private (Instant Time, Vec3 Position, Vec3 Velocity) _sample;

        /// <summary>Raised when the server has overruled this machine, and the transform has been put back.</summary>
        public event Action<ReplicatedTransform>? Corrected;

        /// <summary>Whether a server sends this transform, unless a client moves the object.</summary>
        [field: SerializeField]
        public bool SendsOnServer { get; set; }

        /// <summary>The object's id.</summary>
        public uint Id { get; private set; }

        /// <summary>The object at the last update, for its owner and its state.</summary>
        public ReplicatedObject Latest { get; private set; }

        /// <summary>Whether this machine moves the object.</summary>
        public bool IsSent => _sender is not null;

        /// <summary>
        /// Its velocity in the scene, if the game knows it. Default (null): measured from its positions.
        /// </summary>
        public Vector3? Velocity { get; set; }

        /// <summary>Ties it to an object, and puts it there. A <see cref="PrefabSpawner"/> calls this.</summary>
        public void Bind(ReplicationRunner runner, uint id)
        {
            SendThrough(null);
            (_runner, Id) = (runner, id);
            LateUpdate();
        }

        private void LateUpdate()
        {
            var (server, client) = _runner is null ? default : (_runner.Server, _runner.Client);
            var (kept, seen) = (default(ReplicatedObject), default(ReplicatedObject));
            var (isKept, isSeen) = (server?.TryGet(Id, out kept) == true, client?.TryGet(Id, out seen) == true);
            var sender = isKept && SendsOnServer && !IsMovedByOwner(server!, kept) ? server
                : isSeen && seen.Owner == client!.Id && IsMovedByOwner(client, seen) ? client
                : (ReplicationPeer?)null;
            if (isKept || isSeen)
            {
                Latest = isSeen && sender is not ReplicationServer ? seen : kept;
                if (sender is not null && sender == _sender)
                {
                    Send(sender);
                }
                else
                {
                    Show();
                }
            }
            SendThrough(sender);
        }

        private static bool IsMovedByOwner(ReplicationPeer side, in ReplicatedObject it) =>
            it.Owner != ActionServer.Id && side.Rules.Kinds[it.Kind].OwnerMoves;

        private void Show()
        {
            var (motion, plane) = (Latest.Motion, _runner!.Plane);
            transform.SetPositionAndRotation(motion.Position.ToVector3(plane), motion.Orientation.ToQuaternion(plane));
            _sample = (_runner.Clock(), motion.Position, motion.Velocity);
        }

        private void Send(ReplicationPeer sender)
        {
            var (now, plane) = (sender.Now, _runner!.Plane);
            var position = transform.position.ToVec3(plane);
            if (now - _sample.Time >= SpeedWindow)
            {
                _sample = (now, position, (position - _sample.Position) / (Fixed)(now - _sample.Time).TotalSeconds);
            }
            var velocity = Velocity?.ToVec3(plane) ?? _sample.Velocity;
            var top = sender.Rules.Kinds[Latest.Kind].TopSpeed;
            // A jump is no speed to go on at.
            var motion = MotionState.Moving(position, velocity.Length > top ? velocity.Normalized * top : velocity);
            motion.Orientation = transform.rotation.ToQuat(plane);
            sender.SetMotion(Id, motion);
        }

        private void SendThrough(ReplicationPeer? sender)
        {
            if (sender == _sender)
            {
                return;
            }
            if (_sender is ReplicationClient old)
            {
                old.Corrected -= PutBack;
            }
            if ((_sender = sender) is ReplicationClient client)
            {
                client.Corrected += PutBack;
            }
        }

        private void PutBack(ReplicatedObject it)
        {
            if (it.Id == Id)
            {
                Latest = it;
                Show();
                Corrected?.Invoke(this);
            }
        }

        private void OnDisable() => SendThrough(null);
    }
}
