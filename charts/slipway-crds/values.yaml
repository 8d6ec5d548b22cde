# standalone installs every kind. companion installs BuildResourceTemplate alone, beside the official CRDs.
mode: standalone
