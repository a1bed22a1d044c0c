#nullable enable
using System;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.StateSync
{
    public partial struct MotionState
    {
        /// <summary>Standing at the origin.</summary>
        public static MotionState Rest => new(tkw_motion_rest());

        /// <summary>The direction of the body's x axis in the plane.</summary>
        public readonly Angle Heading => new(tkw_motion_heading(Raw));

        /// <summary>Motion in a straight line, with no rotation.</summary>
        public static MotionState Moving(Vec3 position, Vec3 velocity) =>
            new() { Position = position, Velocity = velocity, Orientation = Quat.Identity };

        /// <summary>Motion in the plane z = 0.</summary>
        public static MotionState Flat(Vec2 position, Vec2 velocity) => Flat(position, velocity, Vec2.Zero);

        /// <summary>The same, with an acceleration.</summary>
        public static MotionState Flat(Vec2 position, Vec2 velocity, Vec2 acceleration) =>
            new(tkw_motion_flat(position.Raw, velocity.Raw, acceleration.Raw));

        /// <summary>This motion, facing <paramref name="heading"/> in the plane.</summary>
        public readonly MotionState Facing(Angle heading) => Facing(heading, Fixed.Zero);

        /// <summary>The same, turning by <paramref name="turnRate"/> radians per second.</summary>
        public readonly MotionState Facing(Angle heading, Fixed turnRate) =>
            new(tkw_motion_facing(Raw, heading.Raw, turnRate.Raw));

        /// <summary>
        /// The motion after reaching a position, by backward differences: for a game that knows only positions.
        /// </summary>
        public readonly MotionState MovedTo(Vec3 position, TimeSpan elapsed) =>
            new(tkw_motion_moved_to(Raw, position.Raw, Micros(elapsed)));
    }
}
