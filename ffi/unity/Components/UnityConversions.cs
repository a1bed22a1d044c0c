#nullable enable
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>Where the library's x and y, which are all that a flat game has, lie in a scene.</summary>
    public enum WorldPlane
    {
        /// <summary>Axis for axis, as for sprites.</summary>
        XY = 0,

        /// <summary>On the ground, as for a game seen from above: y and z change places.</summary>
        XZ = 1,
    }

    /// <summary>
    /// Converts to and from Unity's floats, axis for axis unless a plane is given. Floats are for drawing and for state
    /// sync: they must not reach the state of a frame sync game.
    /// </summary>
    public static class UnityConversions
    {
        private const float QuatScale = Quat.Scale;

        /// <summary>The point in the plane z = 0.</summary>
        public static Vector3 ToVector3(this Vec2 value) => new((float)value.X, (float)value.Y, 0);

        /// <summary>The nearest floats.</summary>
        public static Vector3 ToVector3(this Vec3 value) => new((float)value.X, (float)value.Y, (float)value.Z);

        /// <summary>The nearest fixed-point numbers. They saturate at 32768.</summary>
        public static Vec3 ToVec3(this Vector3 value) => new((Fixed)value.x, (Fixed)value.y, (Fixed)value.z);

        /// <summary>The same rotation.</summary>
        public static Quaternion ToQuaternion(this Quat value) =>
            new(value.X / QuatScale, value.Y / QuatScale, value.Z / QuatScale, value.W / QuatScale);

        /// <summary>The turn about the z axis.</summary>
        public static Quaternion ToQuaternion(this Angle value) =>
            Quat.FromEuler(value, default, default).ToQuaternion();

        /// <summary>The same rotation, from a quaternion of unit length.</summary>
        public static Quat ToQuat(this Quaternion value) =>
            Quat.FromComponents(Scale(value.w), Scale(value.x), Scale(value.y), Scale(value.z));

        /// <summary>The point in that plane.</summary>
        public static Vector3 ToVector3(this Vec2 value, WorldPlane plane) => Swap(value.ToVector3(), plane);

        /// <summary>The nearest floats, in the scene's axes.</summary>
        public static Vector3 ToVector3(this Vec3 value, WorldPlane plane) => Swap(value.ToVector3(), plane);

        /// <summary>The nearest fixed-point numbers, in the library's axes. The height above the plane is z.</summary>
        public static Vec3 ToVec3(this Vector3 value, WorldPlane plane) => Swap(value, plane).ToVec3();

        /// <summary>The same rotation, in the scene's axes.</summary>
        public static Quaternion ToQuaternion(this Quat value, WorldPlane plane) => Swap(value.ToQuaternion(), plane);

        /// <summary>The turn within that plane, from its first axis toward its second.</summary>
        public static Quaternion ToQuaternion(this Angle value, WorldPlane plane) => Swap(value.ToQuaternion(), plane);

        /// <summary>The same rotation, in the library's axes.</summary>
        public static Quat ToQuat(this Quaternion value, WorldPlane plane) => Swap(value, plane).ToQuat();

        private static Vector3 Swap(Vector3 value, WorldPlane plane) =>
            plane == WorldPlane.XZ ? new(value.x, value.z, value.y) : value;

        // Swapping two axes is a mirror, which reverses every turn.
        private static Quaternion Swap(Quaternion value, WorldPlane plane) =>
            plane == WorldPlane.XZ ? new(-value.x, -value.z, -value.y, value.w) : value;

        private static int Scale(float component) => (int)(component * QuatScale);
    }
}
