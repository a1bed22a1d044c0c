#nullable enable
using System;
using Tickwire.Replication;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Runs a <see cref="ReplicationServer"/>, a <see cref="ReplicationClient"/>, or for a host both. Their events come
    /// before the game's <c>Update</c>, so subscribe right after starting them. When disabled, it says goodbye.
    /// </summary>
    [DisallowMultipleComponent]
    [DefaultExecutionOrder(-100)]
    public sealed class ReplicationRunner : MonoBehaviour
    {
        private ReplicationServer? _server;
        private ReplicationClient? _client;

        /// <summary>The server, from <see cref="Host"/> or <see cref="Listen"/> until <see cref="Stop"/>.</summary>
        public ReplicationServer? Server => _server is { IsDisposed: false } ? _server : null;

        /// <summary>The client, from <see cref="Host"/> or <see cref="Join"/> until <see cref="Stop"/>.</summary>
        public ReplicationClient? Client => _client is { IsDisposed: false } ? _client : null;

        /// <summary>Where the world's x and y lie in the scene. Every machine needs the same.</summary>
        [field: SerializeField]
        public WorldPlane Plane { get; set; }

        /// <summary>Gives the time. The default runs on whatever the time scale is.</summary>
        public Func<Instant> Clock { get; set; } = () => Instant.Now;

        /// <summary>
        /// Serves on UDP at "HOST:PORT" and plays, in place of an earlier game. "0.0.0.0:7777" is open to other
        /// machines.
        /// </summary>
        public void Host(string address, ReplicationRules rules) => Host(address, rules, new(), new());

        /// <summary>The same, with settings such as a view radius or a key.</summary>
        public void Host(string address, ReplicationRules rules, ReplicationServerConfig serverConfig,
            ReplicationClientConfig clientConfig)
        {
            Listen(address, rules, serverConfig);
            try
            {
                _client = Adopt(new ReplicationClient(rules, Server!.OwnAddress, clientConfig));
            }
            catch
            {
                Stop();
                throw;
            }
        }

        /// <summary>The same with no player of its own: a dedicated server.</summary>
        public void Listen(string address, ReplicationRules rules) => Listen(address, rules, new());

        /// <summary>The same, with settings.</summary>
        public void Listen(string address, ReplicationRules rules, ReplicationServerConfig config)
        {
            // The earlier game may hold the port.
            Stop();
            Run(new ReplicationServer(rules, address, config), null);
        }

        /// <summary>Joins the server at "HOST:PORT", in place of an earlier game.</summary>
        public void Join(string address, ReplicationRules rules) => Join(address, rules, new());

        /// <summary>The same, with settings.</summary>
        public void Join(string address, ReplicationRules rules, ReplicationClientConfig config) =>
            Run(null, new ReplicationClient(rules, address, config));

        /// <summary>
        /// Runs sides that have other transports. The runner sets their clocks, and disposes of them.
        /// </summary>
        public void Run(ReplicationServer? server, ReplicationClient? client)
        {
            Stop();
            (_server, _client) = (server is null ? null : Adopt(server), client is null ? null : Adopt(client));
            // A host that stops when its window loses the focus would stop everyone.
            Application.runInBackground = true;
            HiddenTab.Tick += UpdateHidden;
        }

        /// <summary>Says goodbye, once, and disposes of both sides.</summary>
        public void Stop()
        {
            using var server = _server;
            using var client = _client;
            (_server, _client) = (null, null);
            HiddenTab.Tick -= UpdateHidden;
        }

        private T Adopt<T>(T side) where T : ReplicationPeer
        {
            side.Clock = () => Clock();
            return side;
        }

        private void UpdateHidden()
        {
            if (isActiveAndEnabled)
            {
                Update();
            }
        }

        private void Update()
        {
            Server?.Update();
            Client?.Update();
        }

        private void LateUpdate()
        {
            Client?.Flush();
            Server?.Flush();
        }

        // Unity calls this before the object is destroyed, and before scripts are reloaded.
        private void OnDisable() => Stop();

        // One that was never enabled gets only this.
        private void OnDestroy() => Stop();
    }
}
