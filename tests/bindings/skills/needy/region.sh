echo "region: $DEMO_REGION"
