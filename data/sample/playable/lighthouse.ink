// A small story with one of each flaw that a playtest measures.
VAR has_oil = false

The ferry leaves you at the lighthouse. Its lamp is dark, and a ship is due at midnight.
* [Knock] Nobody comes.
* [Call out] Only the gulls answer.
- -> hall

== hall
Stairs wind up from the hall, and a hatch leads down.
+ {not has_oil} [Open the hatch] -> cellar
+ [Climb the stairs] -> lamp_room

== cellar
A can of oil stands beside a flooded tunnel.
+ [Take the oil]
    ~ has_oil = true
    -> hall
+ [Wade into the tunnel] -> tunnel

== tunnel
The water rises to your chin.
+ {has_oil} [Float on the can] -> hall

== lamp_room
The great lamp waits under its glass.
+ {has_oil} [Light it] -> harbour
+ [Watch the sea] -> wreck

== harbour
The ship turns at the last moment and comes safely in.
-> END

== wreck
At midnight you hear the rocks take her.
-> END

== keepers_room
The keeper's bed has not been slept in.
-> hall
