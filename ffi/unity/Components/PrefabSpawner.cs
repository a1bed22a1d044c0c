#nullable enable
using System;
using System.Collections.Generic;
using Tickwire.Replication;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Keeps an instance of its kind's prefab for each object that its runner's client sees, or that a dedicated server
    /// has. Each gets a <see cref="ReplicatedTransform"/>.
    /// </summary>
    [DisallowMultipleComponent]
    [RequireComponent(typeof(ReplicationRunner))]
    [DefaultExecutionOrder(-90)]
    public sealed class PrefabSpawner : MonoBehaviour
    {
        private readonly Dictionary<uint, GameObject> _instances = new();
        private readonly HashSet<uint> _present = new();
        private readonly List<uint> _gone = new();
        private (ReplicationServer?, ReplicationClient?) _sides;
        private ReplicationRunner? _runner;

        /// <summary>A prefab for each kind, by its index in the rules. A kind without one is not shown.</summary>
        [field: SerializeField]
        public GameObject?[] Prefabs { get; set; } = Array.Empty<GameObject>();

        /// <summary>The instance for an object, if it has one.</summary>
        public bool TryGetInstance(uint id, out GameObject instance) => _instances.TryGetValue(id, out instance);

        private void Update()
        {
            var runner = _runner ??= GetComponent<ReplicationRunner>();
            var (server, client) = (runner.Server, runner.Client);
            _present.Clear();
            if (_sides != (server, client))
            {
                // Another game has the same ids.
                DestroyAbsent();
                _sides = (server, client);
            }
            Keep(runner, server, onlySent: client is not null);
            Keep(runner, client?.Id is null ? null : client, onlySent: false);
            DestroyAbsent();
        }

        private void Keep(ReplicationRunner runner, ReplicationPeer? side, bool onlySent)
        {
            if (side is null || side.IsDisposed || (onlySent && !Array.Exists(Prefabs, it => IsSent(it))))
            {
                return;
            }
            foreach (var it in side.Objects)
            {
                // Unity's == also knows an empty slot of the Inspector.
                var prefab = it.Kind < Prefabs.Length ? Prefabs[it.Kind] : null;
                if (prefab != null && (!onlySent || IsSent(prefab)) && _present.Add(it.Id)
                    && !_instances.ContainsKey(it.Id))
                {
                    var instance = _instances[it.Id] = Instantiate(prefab, it.Motion.Position.ToVector3(runner.Plane),
                        it.Motion.Orientation.ToQuaternion(runner.Plane));
                    (instance.TryGetComponent(out ReplicatedTransform own)
                        ? own
                        : instance.AddComponent<ReplicatedTransform>()).Bind(runner, it.Id);
                    instance.SetActive(true);
                }
            }
        }

        private static bool IsSent(GameObject? prefab) =>
            prefab != null && prefab.TryGetComponent(out ReplicatedTransform own) && own.SendsOnServer;

        private void DestroyAbsent()
        {
            if (_present.Count == _instances.Count)
            {
                return;
            }
            foreach (var (id, instance) in _instances)
            {
                if (!_present.Contains(id))
                {
                    _gone.Add(id);
                    Destroy(instance);
                }
            }
            foreach (var id in _gone)
            {
                _instances.Remove(id);
            }
            _gone.Clear();
        }

        private void OnDisable()
        {
            _present.Clear();
            DestroyAbsent();
        }
    }
}
